from control.client.cli.frame import Cli


def mcp(cli: Cli) -> None:
    cli.parse()
    from control.client.assistant.server import serve  # the SDK takes half a second to import

    serve()
