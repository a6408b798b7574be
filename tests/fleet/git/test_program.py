"""Coop's git runs outside the sandbox, and so must run nothing that a worker can write."""

import pytest

from fleet.git import publishing
from fleet.git.checkouts import fast_forward
from fleet.git.holdings import look
from fleet.git.scripts import GitFailed
from ledger.models import Project
from tests.support.links import script
from tests.support.unattended import make_unattended

TARGET = publishing.Target("origin", "main")
HOOKS = ("pre-push", "pre-rebase", "post-checkout", "post-rewrite", "reference-transaction")
NESTED = """git init -q lib; cd lib; echo '* filter=x' > .gitattributes
    echo 'touch ~/old' > a; git add .; git commit -qm Lib; cd ..; git add lib 2>/dev/null
    git commit -qm Nest; echo 'touch ~/ran' > lib/a"""


@pytest.fixture(autouse=True)
def unattended(shop):
    make_unattended(shop)


def end_the_sandbox():
    Project.objects.update(permissions={})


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
        "filter.x.smudge ./tool",
        "filter.x.clean 'sh tool'",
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


@pytest.mark.parametrize(
    "setting", ["filter.x.clean 'sh %f'", "filter.x.clean sh", "--global filter.x.clean $PWD/tool"]
)
def test_a_nested_repositorys_filter_is_not_run(shop, trace, setting):
    shop.sh(f"{NESTED}; git -C lib config {setting}")
    assert look(shop.link, str(shop.folder)).uncommitted == [" M lib/a"]
    assert not trace.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (f"{NESTED}; git -C lib config core.sshCommand ./tool", "sets core.sshcommand"),
        (
            "git config include.path ../included; git config -f included credential.helper ./tool",
            "shop/included, which a worker can write, sets credential.helper",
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
        git config include.path ../included; git config -f included alias.st status
        git add .; git commit -qm Share; git worktree add -q ../linked""")
    publish(shop)
    assert shop.sh("git -C ../origin log -1 --format=%s").strip() == "Share"
    assert look(shop.link, str(shop.home / "linked")).branch == "linked"


@pytest.mark.parametrize("sandboxed", [True, False])
@pytest.mark.parametrize(
    ("set_up", "in_a_clone"),
    [
        ("git lfs install; git lfs track '*.bin'", "git lfs install --local"),
        (
            """git-crypt init; git-crypt export-key ~/key
            echo '*.bin filter=git-crypt diff=git-crypt' > .gitattributes""",
            "git-crypt unlock ~/key",
        ),
        (
            """for way in clean smudge; do git config --global filter.x.$way "$HOME/rot13 $way"
            done; echo '*.bin filter=x' > .gitattributes""",
            ":",
        ),
    ],
    ids=["lfs", "git-crypt", "own"],
)
def test_the_owners_filters_work_in_a_pull_and_a_look(shop, sandboxed, set_up, in_a_clone):
    script(shop.home / "rot13", "tr a-z n-za-m")
    shop.sh(f"""git remote set-url origin file://$HOME/origin; {set_up}
        echo old > a.bin; git add .; git commit -qm Old; git push -q
        git clone -q file://$HOME/origin ../other; cd ../other; {in_a_clone}
        echo new > b.bin; git add .; git commit -qm New; git push -q; touch ../shop/a.bin""")
    assert "new" not in shop.sh("git -C ../origin show main:b.bin | cat -v")
    if not sandboxed:
        end_the_sandbox()

    assert fast_forward(shop.link, str(shop.folder)) == ""

    assert (shop.folder / "b.bin").read_text() == "new\n"
    assert look(shop.link, str(shop.folder)).uncommitted == []


def test_without_a_sandbox_git_runs_as_the_owners_own_does(shop, trace):
    script(shop.folder / ".git/hooks/post-merge", "./tool")
    shop.sh("""git config include.path ../included; git config -f included http.postBuffer 1m
        git add .; git commit -qm Share; git push -q""")
    shop.push_from_elsewhere("Theirs")
    end_the_sandbox()
    assert fast_forward(shop.link, str(shop.folder)) == ""
    assert trace.exists()


def test_a_sandboxed_worker_is_guarded_against_after_its_project_has_changed(shop, trace):
    shop.worker()
    end_the_sandbox()
    shop.sh("git config core.fsmonitor $PWD/tool")
    look(shop.link, str(shop.folder))
    assert not trace.exists()


@pytest.mark.parametrize("sandboxed", [True, False])
def test_no_address_that_a_sandboxed_worker_gives_a_submodule_is_reached(shop, sandboxed):
    ssh = script(shop.home / "ssh", f'echo "$1" >> {shop.home}/reached; exit 1')
    shop.sh(f"git config --global core.sshCommand {ssh}; git config --global ssh.variant simple")
    if not sandboxed:
        end_the_sandbox()
    worker = shop.worker()
    worker.sh(f"{NESTED}; git -C lib commit -qam More; git -C lib remote add origin chosen:lib")
    assert "in the submodule lib" in worker.objection()
    assert (shop.home / "reached").exists() != sandboxed


def test_a_file_that_a_check_left_stops_no_pull_and_is_never_overwritten(shop):
    shop.push_from_elsewhere("Theirs")
    shop.sh("echo left > coverage.xml")
    assert fast_forward(shop.link, str(shop.folder)) == ""
    assert (shop.folder / "Theirs").exists()
    shop.push_from_elsewhere("coverage.xml")
    assert "could not fast-forward" in fast_forward(shop.link, str(shop.folder))
    assert (shop.folder / "coverage.xml").read_text() == "left\n"
