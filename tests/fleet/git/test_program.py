"""Coop's git runs outside the sandbox, and so must run nothing that a worker can write."""

import pytest

from fleet.git import publishing
from fleet.git.holdings import look
from fleet.git.scripts import GitFailed
from tests.support.links import script

TARGET = publishing.Target("origin", "main")
HOOKS = ("pre-push", "pre-rebase", "post-checkout", "post-rewrite", "reference-transaction")
NESTED = """git init -q lib; cd lib; echo '* filter=x' > .gitattributes; echo a > a; git add .
    git commit -qm Lib; cd ..; git add lib 2>/dev/null; git commit -qm Nest; echo b > lib/a"""


@pytest.fixture
def trace(shop):
    """`./tool` in the checkout leaves this file if it runs."""
    for name in ("tool", *(f".husky/{hook}" for hook in HOOKS)):
        script(shop.folder / name, f"touch {shop.home}/ran; [ -t 0 ] || cat")
    shop.sh("git add .; git commit -qm Tools")
    return shop.home / "ran"


def publish(shop):
    link, folder = shop.link, str(shop.folder)
    look(link, folder)
    assert publishing.rebase(link, folder, publishing.fetch(link, folder, TARGET)) == []
    publishing.push(link, folder, look(link, folder).head, TARGET)


@pytest.mark.parametrize(
    "setting",
    [
        "core.hooksPath .husky",
        "core.fsmonitor $PWD/tool",
        "filter.x.clean $PWD/tool",
        "filter.x.smudge $PWD/tool",
    ],
)
def test_a_program_in_the_checkout_that_the_owners_settings_name_is_not_run(shop, trace, setting):
    shop.push_from_elsewhere("Theirs")
    shop.sh(f"echo '* filter=x' > .git/info/attributes; git config {setting}; touch README.md")

    publish(shop)

    assert not trace.exists()
    assert shop.sh("git -C ../origin log -1 --format=%s").strip() == "Tools"
    shop.sh("rm README.md; git checkout -q .; touch README.md; git status; git push -q")
    assert trace.exists()


def test_a_merge_driver_in_the_checkout_is_not_run_so_the_file_conflicts(shop, trace):
    shop.sh("""git push -q; echo theirs > README.md; git commit -qam Theirs; git push -q
        git reset -q --hard HEAD^; echo mine > README.md; git commit -qam Mine
        echo '* merge=x' > .git/info/attributes; git config merge.x.driver ./tool""")
    assert publishing.rebase(shop.link, str(shop.folder), "origin/main") == ["README.md"]
    assert not trace.exists()


def test_a_nested_repositorys_filter_is_not_run(shop, trace):
    shop.sh(f"{NESTED}; git -C lib config filter.x.clean $PWD/tool")
    assert look(shop.link, str(shop.folder)).uncommitted == [" M lib/a"]
    assert not trace.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (f"{NESTED}; git -C lib config core.sshCommand ./tool", "sets core.sshcommand"),
        (
            "git config include.path ../shared; git config -f shared credential.helper ./tool",
            "shop/shared, which a worker can write, sets credential.helper",
        ),
        (
            """git config extensions.worktreeConfig true
            git config --worktree remote.origin.pushurl ../elsewhere""",
            "sets remote.origin.pushurl",
        ),
        ("cp -R .git copy; echo ../copy > .git/commondir", "redirected"),
        ("mv .git moved; echo 'gitdir: moved' > .git", "redirected"),
        ("mv .git moved; ln -s moved .git", "redirected"),
        ("cp -R .git/* .; rm .git/HEAD", "redirected"),
    ],
)
def test_git_does_not_run_on_a_configuration_that_a_worker_can_write(shop, change, cause):
    shop.sh(change)
    with pytest.raises(GitFailed, match=cause):
        look(shop.link, str(shop.folder))


def test_git_writes_through_no_link_that_leads_out_of_its_folder(shop):
    shop.push_from_elsewhere("Theirs")
    shop.sh("touch ../outside; ln -sf $HOME/outside .git/logs/HEAD")
    with pytest.raises(GitFailed, match="logs/HEAD is a symbolic link"):
        publish(shop)
    assert (shop.home / "outside").read_text() == ""


def test_the_owners_own_set_up_still_works(shop):
    """His way to the remote, a team's shared aliases, a submodule, and a linked worktree."""
    ssh = script(shop.home / "ssh", 'shift; exec sh -c "$1"')
    shop.sh(f"""git config --global core.sshCommand {ssh}; git config --global ssh.variant simple
        git clone -q ../origin ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib
        git remote set-url origin host:{shop.home}/origin
        git config include.path ../shared; git config -f shared alias.st status
        git add .; git commit -qm Share; git worktree add -q ../linked""")
    publish(shop)
    assert shop.sh("git -C ../origin log -1 --format=%s").strip() == "Share"
    assert look(shop.link, str(shop.home / "linked")).branch == "linked"
