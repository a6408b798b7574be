"""What trackers and people call a status or a priority. Look a word up by its `key`."""

STATUSES = ("open", "done", "dropped")

_STATUS_WORDS = {
    "open": "open opened reopened todo new backlog ready pending notstarted unstarted planned "
    "selectedfordevelopment triage 할일 열림 대기 예정 미완료",
    # Open too, but worth a line in the body.
    "held": "inprogress doing started active wip taken inreview review testing blocked waiting "
    "onhold deferred draft 진행 진행중 보류",
    "done": "done closed complete completed resolved finished fixed shipped 완료 닫힘",
    "dropped": "dropped cancelled canceled wontfix wontdo notplanned duplicate rejected abandoned "
    "archived 취소",
}
_PRIORITY_WORDS = {
    "urgent": "urgent critical highest blocker p0 긴급",
    "high": "high major p1 높음",
    "normal": "normal medium med none nopriority p2 보통 중간",
    "low": "low lowest minor trivial p3 p4 낮음",
}

STATUS = {word: meaning for meaning, words in _STATUS_WORDS.items() for word in words.split()}
PRIORITY = {word: meaning for meaning, words in _PRIORITY_WORDS.items() for word in words.split()}
