"""A Trello board's JSON, as records under the column names of Trello's CSV."""

from collections import defaultdict

from ledger.transfer.reading import records, sources
from ledger.transfer.reading.drafts import Reading
from ledger.transfer.reading.files import counted
from ledger.transfer.reading.rows import Row, key
from ledger.wire.fields import Json


def recognises(row: Row) -> bool:
    return row.has("cards") and row.has("lists")


def read(boards: list[Row], reading: Reading) -> None:
    found = []
    for board in boards:
        lists = {row.text("id"): row.items() for row in board.rows("lists")}
        comments, checklists = _comments(board), _checklists(board)
        for card in counted(board.rows("cards")):
            id, column = card.text("id"), Row(card.where, lists.get(card.text("idList"), {}))
            fields = {
                "Card ID": id,
                "Card Name": card.text("name"),
                "Card URL": card.text("url"),
                "Card Description": "\n\n".join([card.text("desc"), *checklists[id]]),
                "Labels": [label.text("name") for label in card.rows("labels")],
                "Due Date": card.text("due"),
                "Due Complete": card.flag("dueComplete"),
                "List Name": column.text("name"),
                "Archived": card.flag("closed") or column.flag("closed"),
                "Comments": comments[id],
                # The export has only the board's newest actions.
                "Comment Count": card.row("badges").number("comments") - len(comments[id]),
                "Attachment Count": card.count("attachments"),
            }
            reading.lose("a card's member", id, card.count("idMembers"))
            found.append(records.record(card.where, fields))
    records.read(sources.TRELLO, found, reading)


def _comments(board: Row) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for action in reversed(board.rows("actions")):
        if key(action.text("type")) == "commentcard":
            said, author = action.row("data"), action.row("memberCreator").text("username")
            found[said.row("card").text("id")].append(
                {"entry": action.text("date"), "author": author, "description": said.text("text")}
            )
    return found


def _checklists(board: Row) -> dict[str, list[str]]:
    found = defaultdict(list)
    for checklist in board.rows("checklists"):
        items = [
            f"- [{'x' if key(item.text('state')) == 'complete' else ' '}] {item.text('name')}"
            for item in checklist.rows("checkItems")
        ]
        heading = f"## {checklist.text('name')}"
        found[checklist.text("idCard")].append("\n".join([heading, *items]))
    return found
