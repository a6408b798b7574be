import errno
import getpass
import re
import shlex
import shutil
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import paramiko
import pytest

from fleet.host.channel import in_background
from fleet.links import bootstrap
from fleet.links.connection import Connection
from fleet.links.link import Link
from fleet.links.shapes import HostAway
from fleet.links.ssh import dial, signin
from fleet.links.ssh.signin import private_key
from tests.support.links import script
from tests.support.processes import program, until
from tests.support.sshd import FleetHost, Relay, make_key

pytestmark = pytest.mark.live


@pytest.fixture
def host(scratch, monkeypatch):
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    with FleetHost(scratch / "with space") as host:
        yield host


@contextmanager
def linked(host, target="laptop"):
    with closing(Connection(dial.ssh_pipe(target, str(host.ssh_config)), None)) as connection:
        yield Link(target, connection)


def gets_in(host, target="laptop"):
    with closing(dial.ssh_pipe(target, str(host.ssh_config))) as shell:
        shell.send(b"echo $HOME\n")
        return shell.receive(1000).decode() == f"{host.home}\n"


def problem(host, target="laptop"):
    with pytest.raises(HostAway) as refusal, linked(host, target):
        pass
    return str(refusal.value)


def append(path, *lines):
    with path.open("a") as file:
        print(*lines, sep="\n", file=file)


def configure(host, *lines):
    """The first value of an option wins."""
    config = host.etc / "config"
    config.write_text("\n".join(["Host laptop", *lines, config.read_text()]))


def keygen(*words):
    subprocess.run(["ssh-keygen", "-q", *words], check=True, capture_output=True)


@pytest.fixture
def agent(scratch, host):
    path = scratch / "agent"
    argv = [program("ssh-agent"), "-D", "-a", path]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
        until("the agent", path.exists)
        yield path
        process.terminate()


def move_key_to(agent, key):
    subprocess.run(["ssh-add", "-q", key], env={"SSH_AUTH_SOCK": str(agent)}, check=True)
    keygen("-p", "-a", "1", "-N", "passphrase", "-f", key)


def certify_user(host, kind):
    make_key(host.etc / "user_key", kind)
    make_key(host.etc / "authority")
    append(host.etc / "sshd_config", f'TrustedUserCAKeys "{host.etc}/authority.pub"')
    keygen("-s", host.etc / "authority", "-I", "me", "-n", getpass.getuser(), host.etc / "user_key")


def test_a_target_may_name_a_user_and_a_port(host):
    configure(host, "User nobody-here", "Port 1")
    assert gets_in(host, f"ssh://{getpass.getuser()}@laptop:{host.port}")


def test_the_connection_sends_small_messages_at_once(host):
    with dial._connect(dial.Destination("laptop", str(host.ssh_config))) as connection:
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.mark.parametrize("target", ["-V", "-p22", "laptop -p 22", "", "a\nb"])
def test_options_are_not_targets(host, target):
    assert "is not an ssh target" in problem(host, target)


def test_a_broken_configuration_is_quoted(host):
    configure(host, "Colour red")
    assert "Bad configuration option: colour" in problem(host)


def test_jump_hosts_carry_the_connection_and_their_keys_are_checked(host, scratch):
    folder = scratch / "with space"
    with FleetHost(folder, "first") as first, FleetHost(folder, "second") as second:
        configure(host, f"ProxyJump {getpass.getuser()}@second:{second.port}")
        assert gets_in(host)
        make_key(second.etc / "host_key")
        assert "Host key verification failed" in problem(host)
        configure(host, "ProxyJump first")
        assert gets_in(host)
        first.cut()
        assert "hung up" in problem(host)


def test_jumps_can_be_chained(scratch):
    with FleetHost(scratch) as host, FleetHost(scratch, "a") as a, FleetHost(scratch, "b"):
        configure(host, "ProxyJump a,b")
        assert gets_in(host)
        a.cut()
        assert "hung up" in problem(host)


def test_a_proxy_command_gets_its_tokens(host):
    proxy = script(
        host.etc / "proxy",
        f'echo "$@" > "{host.etc}/tokens"; exec {program("sshd")} -i -f "{host.etc}/sshd_config"',
    )
    configure(host, f"ProxyCommand '{proxy}' %h %p %r %n 100%%")
    host.cut()

    assert gets_in(host)
    tokens = f"127.0.0.1 {host.port} {getpass.getuser()} laptop 100%\n"
    assert (host.etc / "tokens").read_text() == tokens


@pytest.mark.parametrize("kind", ["rsa", "ecdsa"])
def test_other_kinds_of_key_work_on_both_sides(host, scratch, kind):
    (host.etc / "authorized_keys").write_text(make_key(scratch / "laptop-key", kind))
    configure(host, "IdentityFile %d/%n-key")
    # The host has the preferred kind too, but only this one is known.
    known = make_key(host.etc / "other_key", kind)
    append(host.etc / "sshd_config", f'HostKey "{host.etc}/other_key"')
    (host.etc / "known_hosts").write_text(f"[127.0.0.1]:{host.port} {known}")
    assert gets_in(host)


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_key_is_read_whatever_padding_its_comment_leaves(scratch, kind):
    public = make_key(scratch / "key", kind).split()[1]
    for length in range(8):
        keygen("-c", "-C", f"{'x' * length}맥", "-f", scratch / "key")
        assert private_key(str(scratch / "key")).get_base64() == public


def test_a_key_in_the_older_pem_format_works(host):
    (host.etc / "authorized_keys").write_text(make_key(host.etc / "user_key", "rsa"))
    keygen("-p", "-N", "", "-m", "PEM", "-f", host.etc / "user_key")
    assert gets_in(host)


def test_a_locked_key_is_named_and_an_agent_unlocks_it(host, agent, monkeypatch):
    move_key_to(agent, host.etc / "user_key")
    assert f"cannot unlock {host.etc}/user_key: `ssh-add` it" in problem(host)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(agent))
    assert gets_in(host)


def test_on_a_mac_a_locked_key_is_loaded_from_the_keychain(host, agent, scratch, monkeypatch):
    keychain = shutil.copy(host.etc / "user_key", scratch / "keychain")
    keygen("-p", "-P", "", "-N", "passphrase", "-f", host.etc / "user_key")
    configure(host, f"IdentityAgent {agent}")
    loading = f'test "$1" = --apple-load-keychain && {program("ssh-add")} {keychain}'
    monkeypatch.setattr(signin, "APPLES_SSH_ADD", script(scratch / "apples-ssh-add", loading))
    assert "cannot unlock" in problem(host)
    monkeypatch.setattr(signin, "sys", SimpleNamespace(platform="darwin"))
    assert gets_in(host)


def test_other_keys_of_the_agent_are_offered_unless_identities_only(host, agent):
    (host.etc / "authorized_keys").write_text(make_key(host.etc / "unnamed", "rsa"))
    move_key_to(agent, host.etc / "unnamed")
    configure(host, f"IdentityAgent {agent}")
    assert "refused every key" in problem(host)
    configure(host, "IdentitiesOnly no")
    assert gets_in(host)


@pytest.mark.parametrize("kind", ["ed25519", "rsa"])
def test_a_certificate_beside_the_key_or_named_or_in_the_agent(host, agent, kind):
    certify_user(host, kind)
    assert gets_in(host)

    move_key_to(agent, host.etc / "user_key")
    configure(host, f"IdentityAgent {agent}")
    (host.etc / "user_key-cert.pub").rename(host.etc / "elsewhere")
    assert gets_in(host)

    subprocess.run(["ssh-add", "-qD"], env={"SSH_AUTH_SOCK": str(agent)}, check=True)
    keygen("-p", "-P", "passphrase", "-N", "", "-f", host.etc / "user_key")
    assert "refused every key" in problem(host)
    configure(host, f'CertificateFile "{host.etc}/elsewhere"')
    assert gets_in(host)


class TrustingServer(paramiko.ServerInterface):
    """OpenSSH has no way to let everyone in without a key, as Tailscale SSH does."""

    def __init__(self):
        self.ran = threading.Event()

    def check_auth_none(self, username):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        self.ran.set()
        return True


def test_a_host_that_needs_no_key_lets_coop_in(host):
    ours, theirs = socket.socketpair()
    server, transport = TrustingServer(), paramiko.Transport(theirs)
    transport.add_server_key(paramiko.PKey.from_path(host.etc / "host_key"))
    in_background(transport.start_server, None, server)
    with closing(transport), closing(Relay(lambda: ours)) as relay:
        configure(host, f"Port {relay.port}", f"HostKeyAlias [127.0.0.1]:{host.port}")
        dial.ssh_pipe("laptop", str(host.ssh_config)).close()
    assert server.ran.is_set()


def test_a_key_is_found_under_its_alias_hashed_in_a_second_file(host):
    other = host.etc / "other hosts"
    other.write_text(f"nickname {(host.etc / 'host_key.pub').read_text()}")
    keygen("-H", "-f", other)
    configure(host, "HostKeyAlias nickname", f'UserKnownHostsFile "{host.etc}/none" "{other}"')
    assert gets_in(host)


def test_an_unknown_key_is_refused_whatever_the_configuration_says(host):
    (host.etc / "known_hosts").write_text("")
    configure(host, "StrictHostKeyChecking no")
    assert re.search(r"SHA256:\S+ is unknown.*ssh -F .* laptop`", problem(host))
    assert "Accepted" not in (host.etc / "log").read_text()


def test_a_changed_key_is_refused_and_the_remedy_works(host):
    make_key(host.etc / "host_key")
    refusal = problem(host)
    assert "has changed" in refusal

    forget, accept = re.findall("`(.*?)`", refusal)
    subprocess.run(shlex.split(forget), check=True, capture_output=True)
    subprocess.run([*shlex.split(accept.replace("=ask", "=accept-new")), "exit"], check=True)
    assert gets_in(host)


def test_a_revoked_key_is_refused(host):
    append(host.etc / "known_hosts", f"@revoked * {(host.etc / 'host_key.pub').read_text()}")
    assert "revoked" in problem(host)


def test_a_host_certificate_counts_only_from_the_authority_for_this_name_and_time(host):
    (host.etc / "known_hosts").write_text(f"@cert-authority * {make_key(host.etc / 'authority')}")
    make_key(host.etc / "stranger")
    append(host.etc / "sshd_config", f'HostCertificate "{host.etc}/host_key-cert.pub"')

    def certify(signer="authority", name="127.0.0.1", valid="-1d:+1d"):
        terms = "-h", "-I", "host", "-n", name, "-V", valid
        keygen("-s", host.etc / signer, *terms, host.etc / "host_key")

    for flaw in ({"signer": "stranger"}, {"name": "another"}, {"valid": "-2d:-1d"}):
        certify(**flaw)
        assert "is unknown" in problem(host)
    certify()
    assert gets_in(host)


def test_a_host_that_is_off_or_hung_is_named_so(host, monkeypatch):
    monkeypatch.setattr(dial, "CONNECT_SECONDS", 0.3)
    host.hang()
    assert "did not let Coop in within" in problem(host)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        configure(host, f"Port {unused.getsockname()[1]}")
        assert re.search("cannot be reached at 127.0.0.1 port .* awake", problem(host))


def test_a_mac_that_finds_no_route_names_its_local_network_setting(host, monkeypatch):
    def no_route(*_):
        raise OSError(errno.EHOSTUNREACH, "No route to host")

    monkeypatch.setattr(socket, "create_connection", no_route)
    for platform in ("linux", "darwin"):
        monkeypatch.setattr("sys.platform", platform)
        assert ("Local Network" in problem(host)) == (platform == "darwin")


def test_a_missing_or_old_python_is_named(host):
    host.python.unlink()
    assert re.search("Install Python 3.9.*python3: not found", problem(host))

    pretend = "import sys; sys.version_info = (3, 8, 10); exec(sys.argv[-2])"
    script(host.python, f'exec {program("python3.9")} -c "{pretend}" "$@"')
    assert "python3 is 3.8, which is too old" in problem(host)


def before_the_shell(host, lines):
    session = host.etc / "session"
    script(session, f"{lines}\n{session.read_text()}")


def test_banners_and_noisy_login_scripts_do_no_harm(host):
    (host.etc / "banner").write_text("Authorised use only\n")
    append(host.etc / "sshd_config", f'Banner "{host.etc}/banner"')
    noise = """echo '{"id": broken'; echo oops >&2; printf 'no newline \\377'"""
    before_the_shell(host, f"{noise}\n(while printf tick; do sleep 0.01; done) &")
    append(host.home / ".profile", noise, "export CODEX_HOME=~/elsewhere COOP_SECRET=x")

    with linked(host) as link:
        assert link.facts.homes["codex"] == f"{host.home}/elsewhere"
        assert "COOP_SECRET" not in link.run(["sh", "-c", "sleep 0.05; env"]).out


def test_a_login_shell_that_never_reaches_a_prompt_still_gives_its_path(host):
    vendor = script(host.home / "vendors" / "vendor", "true")
    append(host.home / ".profile", "PATH=~/vendors:$PATH", "case $- in *i*) sleep 600;; esac")
    with linked(host) as link:
        assert link.which("vendor") == str(vendor)


def test_a_shell_that_hangs_is_named(host, monkeypatch):
    monkeypatch.setattr(bootstrap, "START_SECONDS", 0.3)
    before_the_shell(host, "sleep 600")
    assert "login scripts" in problem(host)
