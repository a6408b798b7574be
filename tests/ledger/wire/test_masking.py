import random

import pytest

from ledger.wire import masking
from ledger.wire.fields import BODY_LIMIT
from ledger.wire.masking import HIDDEN, excerpt, mask, mask_diff

RANDOM = "q7Zt2Lx9Vb4Kd8Rw1Ns6Hy3Jc5Mf0Pg7Ue2A"
HEX = "3f9c2a1b7d8e4f60a5b9c3d2e1f0a9b8"
PREFIXES = """
    pplx- nvapi- tvly-dev- lsv2_pt_ pcsk_ glrt- gldt- glsa_ dckr_pat_ rubygems_ lin_api_ figd_ PMAK-
    NRAK- HRKU- xkeysib- sq0atp- pscale_pw_ AGE-SECRET-KEY-1 sntryu_ doo_v1_ shpss_ r8_ sbp_ ntn_
    sb_secret_ nfp_ vcp_ fo1_ pul- hvs. 1//0 xoxc- xoxd- ABSK ATATT3x fm2_ glc_eyJ ops_eyJ
"""
SHAPED = [
    *(prefix + RANDOM for prefix in PREFIXES.split()),
    f"sntrys_eyJ{RANDOM}+/=_{RANDOM}",
    f"dp.st.dev.{RANDOM}{RANDOM[:7]}",
    f"pul-{HEX}{HEX[:8]}",
    f"lsv2_pt_{HEX}_{HEX[:10]}",
    f"SK{HEX}",
    f"dapi{HEX}",
    f"{HEX}-us21",
    f"re_{RANDOM[:8]}_{RANDOM[:24]}",
    f"secret_{RANDOM}{RANDOM[:7]}",
    f"pat{RANDOM[:14]}.{HEX}{HEX}",
    f"{RANDOM[:14]}.atlasv1.{RANDOM}{RANDOM}",
    f"abc8Q~{RANDOM[:34]}",
    f"sk-ant-api03-{RANDOM}_{RANDOM}-AA",
    f"sk-proj-{RANDOM}",
    f"sk_live_{RANDOM}",
    f"ghp_{RANDOM}",
    f"github_pat_11AB_{RANDOM}",
    f"glpat-{RANDOM[:20]}",
    f"hf_{RANDOM}",
    f"npm_{RANDOM}",
    f"coop_{RANDOM}",
    f"tskey-auth-{RANDOM}",
    f"xoxb-1234567890-{RANDOM}",
    "AKIA" + RANDOM[:16].upper(),
    f"AIza{RANDOM}",
    f"ya29.{RANDOM}",
    f"SG.{RANDOM[:22]}.{RANDOM}",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    f"7012345678:{RANDOM}",
    f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM}\n-----END OPENSSH PRIVATE KEY-----",
    f"-----BEGIN PGP PRIVATE KEY BLOCK-----\n{RANDOM}\n-----END PGP PRIVATE KEY BLOCK-----",
]


@pytest.mark.parametrize("secret", SHAPED, ids=lambda secret: secret[:12])
@pytest.mark.parametrize("frame", ["Use {} now", "키는{}입니다", r'"a line\n{}"', "(`{}`)"])
def test_a_secret_of_a_known_shape_is_hidden_wherever_it_stands(secret, frame):
    assert mask(frame.format(secret)) == frame.format(HIDDEN)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("psql postgres://shop:{}@db/shop", "p@ss:word"),
        ("git clone https://{}@example.com/shop", RANDOM),
        ("curl -H 'Authorization: Basic {}' example.com", "ZGFkOmh1bnRlcg=="),
        ('{{"Authorization": "{}"}}', RANDOM),
        ("curl -H 'X-Api-Key: {}' example.com", RANDOM),
        ("curl -H 'Cookie: {}' example.com", "sessionid=abcdef; theme=dark"),
        ("curl -s -u dad:{} example.com", "hunter"),
        ("https://example.com/map?key={}&zoom=3", RANDOM),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM}"),
        ("https://api.telegram.org/bot{}/getMe", f"7012345678:{RANDOM}"),
        ('{{"auths": {{"example.com": {{"auth": "{}"}}}}}}', f"{RANDOM}=="),
        ("    client-key-data: {}", RANDOM),
        ("SECRET_KEY_BASE={} rails server", HEX),
        ("mysql -u root -p{} shop", "hunter"),
        ("sshpass -p {} ssh mini", "hunter"),
        ("PGPASSWORD={} psql", "hunter"),
        ("DB_PASS={} make", "pa$$word"),
        ("export STRIPE_KEY={}", RANDOM),
        ("export SECRET_KEY={}", "'two words'"),
        ("aws_secret_access_key = {}", f"wJalr/{RANDOM}"),
        ("//registry.example.com/:_authToken={}", RANDOM),
        ('{{"password": {}}}', '"correct horse"'),
        ("  POSTGRES_PASSWORD: {}", "swordfish"),
        ("+  password: {}", "correcthorsebattery"),
        ("users:\n  - db_password: {} # for now", "correcthorsebattery"),
        ("POSTGRES_PASSWORD={}", "my_password"),
        ("  password: {}", "str-0ng(ish)"),
        ("token = {}", "km0he(QeLJbLv3K@"),
        ("api_key: {}", "abcdefghijkl"),
        ("Server=db,password={}", "hunter2,x"),
        ("deploy --access-token {} --yes", RANDOM),
        ("docker login --password {}", "swordfish"),
        ("machine example.com login dad password {}", "hunter22"),
        ("The password is {} for now", "hunter22"),
        ("비밀번호는 {} 입니다", "hunter22"),
    ],
)
def test_a_secret_is_known_by_its_place(frame, secret):
    assert mask(frame.format(secret)) == frame.format(HIDDEN)


@pytest.mark.parametrize(
    "words",
    [
        "git checkout 3f9c2a1b7d8e4f60a5b9c3d2e1f0a9b8c7d6e5f4",
        "`claude --resume 0b7e2c1a-55d4-4f0e-9a3b-7c1d2e3f4a5b` on mini",
        "https://claude.ai/code/session_01AbCdEfGhIjKlMnOpQrStUv",
        "ssh://git@example.com:22/shop.git and http://localhost:8470/todos/12",
        "the task-management-dashboard-redesign branch",
        "pk_customer_orders_2024_index, hf_hub_download_with_progress",
        "npm_config_fetch_retry_maxtimeout and coop_home_on_the_other_host",
        "connect(token=None, password=os.environ['DB'], api_key=settings.KEY)",
        'TOKEN="$(cat token.txt)" PASSWORD=$FROM_VAULT make',
        'curl -H "Authorization: Bearer $GITHUB_TOKEN" example.com',
        "Authorization: required for every page. The password is wrong.",
        "max_tokens=4096, input_tokens: 1234567, bypass=true, SORT_KEY=name",
        "Unexpected token: identifier. 12 passed, 1 skipped in 12:34:56",
        "auth: src/accounts/middleware/session.py, re_compile_all_the_patterns_2024, 1//0",
        "SKIPPED hvs.unseal_with_the_recovery_keys, secret_manager_client_for_production",
        "rubygems_mfa_required_for_all_of_the_owners, lin_api_client_for_the_whole_of_a_workspace",
        "nfp_net_get_ethtool_stats_v2_for_all_ports, vcp_transmit_buffer_size_is_64_bytes",
        "pplx-7b-online-versus-all-the-other-models, pul-request-review-2024-notes",
        'grep -- "-----BEGIN RSA PRIVATE KEY-----" . | xargs rm -f',
        "grep -l -e '-----BEGIN RSA PRIVATE KEY-----' /home/dad/projects/shop/src/accounts/keys",
        "echo -----BEGIN EC PRIVATE KEY-----\nrm -rf src\necho -----END EC PRIVATE KEY-----",
        "Files begin with -----BEGIN PRIVATE KEY-----\nNothing else is left to do.",
        "def login(token: str,retries=3, secret: Base64Str, password: bytes=b64):",
        "connect(user=name, password=password, token=entry.given)",
        "    token=access_token,\n    password: SecretStr\n    secret: string;",
        "token = base64.b64encode(raw)\nprivate_key = Ed25519PrivateKey.generate()",
        "def login(token: str, password=DEFAULT):",
        "function open(secret: Uint8Array) {} fn open(secret: Vec<u8>, n: i32)",
        "token: expired\ncredentials: include\n    token: AccessToken",
        "if (token==expected) tokens.map(token=>token.text)",
        "xoxo-love-you-all",
        "fm2_calculate_the_modulation_index_value, dp.st.calculate_the_longest_common_subsequence",
        "sb_secret_KEY_FROM_THE_ENVIRONMENT_OR_A_FILE, auth: OAuth2PasswordBearerWithCookie",
        "mkdir -p build && mysql -p shop",
        "비밀번호를 바꾸고 토큰을 새로 받았습니다.",
    ],
)
def test_ordinary_words_and_code_stay(words):
    assert mask(words) == words


KEY = [
    "-----BEGIN RSA PRIVATE KEY-----",
    f"MIIE{RANDOM}+/{RANDOM[:22]}",
    "A" * 64,
    "Zt2Lx9==",
    "-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize(
    "line", ["{}\n", "{}\r\n", "{} ", "{}\\n", "> {}\n", "id_rsa:7:{}\n", '  "{}\\n" +\n']
)
@pytest.mark.parametrize("lines", [KEY, KEY[:3]], ids=["whole", "cut"])
def test_a_private_key_is_hidden_however_it_is_quoted_and_what_follows_is_not(line, lines):
    masked = mask("".join(map(line.format, lines)) + "; then rm -rf src")
    assert not any(piece in masked for piece in ("MIIE", "AAAA", "Zt2Lx9"))
    assert masked.endswith("; then rm -rf src")


def test_a_diff_keeps_each_line_and_its_mark():
    lines = [*KEY, "  password: correcthorsebattery", "def login(token: str):"]
    shown = [KEY[0], *[HIDDEN] * 3, KEY[-1], f"  password: {HIDDEN}", lines[-1]]
    for mark in "+- ":
        masked = mask_diff("\n".join(mark + line for line in lines))
        assert masked.split("\n") == [mark + line for line in shown]


def test_a_cut_never_leaves_half_a_secret():
    assert excerpt(f"Push with ghp_{RANDOM} today", 24) == f"Push with {HIDDEN} today"
    assert excerpt(f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}") == HIDDEN
    assert excerpt("x" * 30, 10) == "xxxxxxxxx…"


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "1",
        "eyJaaaaaaaa",
        r"\neyJ",
        "token: ",
        "://a:",
        "curl ",
        "mysql ",
        "hf_",
        "--",
        "auth: ",
        "hvs.",
        "-----BEGIN PRIVATE KEY-----\n",
        f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n",
    ],
)
def test_the_longest_hostile_text_is_masked_to_its_end(unit):
    """A pattern that backtracks would take hours over these."""
    assert mask(unit * (BODY_LIMIT // len(unit)) + f"\n ghp_{RANDOM}").endswith(HIDDEN)


PIECES = (
    *(
        "Password",
        "PASSWD",
        "passphrase",
        "_pass",
        "_PWD",
        "Secret",
        "TOKEN",
        "credentials",
        "암호",
    ),
    *("비밀번호", "토큰", "Api Key", "A_KEY", "Authorization", "Bearer ", "basic ", "Cookie: a="),
    *(
        "?Sig=",
        "&X-Amz-Signature=",
        "?key=",
        "://",
        "a:",
        "@",
        "curl ",
        "-u ",
        "mysql ",
        "-p",
        "--",
    ),
    *("sshpass ", "discord.com/api/webhooks/", "123456:", "=", ": ", " is ", "는 ", " ", '"', "İ"),
    *[RANDOM] * 6,
)


def test_no_cue_hides_a_match_from_its_rule():
    chance, matched = random.Random(1), set()
    for _ in range(8000):
        words = "".join(chance.choices(PIECES, k=6))
        for rule in masking._RULES:
            if rule.pattern.search(words):
                matched.add(rule.pattern)
                assert any(cue in words.lower() for cue in rule.cues), words
    assert len(matched) >= 10
