"""Titles and bodies whose words are as unevenly common as a language's."""

import random
from itertools import accumulate
from pathlib import Path

COMMON, COMMON_KOREAN, RARE_KOREAN = "update", "수정", "닭장"
RARE = "quokka"
SCOPES = ("general", "shop", "browser", "infra", "writing", "집안일")
# These come first, and so are the commonest.
EVERYDAY = f"the a to of in and when {COMMON} fix is for with page test add error user remove"
EVERYDAY_KOREAN = f"{COMMON_KOREAN} 화면 문제 추가 확인 결제 오류 검색 해야 합니다 에서 그리고"


class Texts:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        english = _english()
        syllables = [chr(0xAC00 + 28 * chance.randrange(399) + end) for end in (0, 4, 21) * 300]
        korean = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(8000)]
        self._languages = [
            (words, list(accumulate(1 / rank for rank in range(3, len(words) + 3))))
            for words in (
                EVERYDAY.split() + chance.sample(english, len(english)),
                EVERYDAY_KOREAN.split() + korean,
            )
        ]

    def words(self, count):
        """One text in five is Korean, and one in two thousand has the rare words."""
        words, weights = self._languages[self.chance.random() < 0.2]
        rare = [RARE, f"{RARE_KOREAN}을"] if self.chance.random() < 0.0005 else []
        return " ".join(self.chance.choices(words, cum_weights=weights, k=count) + rare)

    def title(self):
        return self.words(self.chance.randint(3, 9)).capitalize()

    def body(self):
        """About 30 words, and now and then some hundreds."""
        return self.words(1 + int(self.chance.lognormvariate(3.2, 0.7)))

    def todo(self):
        return {
            "title": self.title(),
            "body": self.body(),
            "scope": self.chance.choices(SCOPES, (30, 25, 20, 15, 9, 1))[0],
            "priority": self.chance.choices(("low", "normal", "high", "urgent"), (15, 70, 12, 3))[
                0
            ],
        }


def _english():
    """The words of Python's own library, which every machine has."""
    sources = (
        path.read_text(errors="ignore") for path in Path(random.__file__).parent.glob("*.py")
    )
    words = {word.lower() for source in sources for word in source.split()}
    return sorted(word for word in words if word.isascii() and word.isalpha() and len(word) < 14)
