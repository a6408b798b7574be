import pytest

from activity.readings.decide import closing_question


@pytest.mark.parametrize(
    "words",
    [
        "There are two. Which one should I use?",
        "**Shall I push?**",
        "Should I delete `a.txt`?",
        "Is it https://example.com/a?",
        "Which one?\n\n1. Red\n2. Green\n\nLet me know.",
        "Keep it? (It is unused.)",
        "Keep it? If not, I will delete it.",
        "어느 쪽을 쓸까요?",
        "어느 쪽을 쓸까요",
        "진행할까요? 알려 주세요.",
        "どちらにしますか\uff1f",
        "On continue ?",
    ],
)
def test_a_closing_question_is_quoted(words):
    assert closing_question(words) == words


@pytest.mark.parametrize(
    "words",
    [
        "",
        "Done.",
        "See https://example.com/a?b=1",
        "The pattern is now `colou?`",
        "Added:\n```ruby\nlist.empty?\n```",
        "Added:\n```\nready?",
        "Why did it fail? The cache was stale.",
        "## What changed?\n\n- The sign",
        'The button now reads "Are you sure?"',
        "모두 끝났습니다.",
    ],
)
def test_other_words_ask_nothing(words):
    assert closing_question(words) == ""


def test_a_long_report_is_quoted_from_its_question():
    question = "Which one?\n\n- Red\n- Green"
    assert closing_question("I looked. " * 100 + "\n\n" + question) == question
