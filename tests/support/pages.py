"""Every address of the workspace that draws something, for a ledger that `fill` has filled."""

PAGES = (
    *("/", "/todos", "/todos?status=done", "/todos?status=starting", "/todos?scope=shop"),
    *("/board", "/board?scope=shop"),
    *("/todos/{open}", "/todos/{starting}", "/todos/{working}", "/todos/{failed}", "/todos/{done}"),
    *("/queue", "/review", "/results/{result}", "/fleet", "/timeline", "/usage"),
    *("/navigation?path=/admin/", "/todos/{open}/editor"),
    *("/run?id={open}", "/handover?id={working}"),
    *("/confirm/close?id={open}&id={working}", "/confirm/steal?id={working}"),
    *("/confirm/stop?id={working}", "/queue/host?name=office", "/queue/project?name=shop"),
    *("/queue/budget?vendor=codex", "/morning"),
    *("/fleet/host", "/fleet/project", "/fleet/checkout?name=shop"),
    *("/fleet/permissions?name=shop", "/fleet/check?name=shop"),
    *("/review/second?id={reviewed}", "/review/revert?id={reviewed}"),
    "/fleet/defaults?name=shop",
)
SEARCHES = ("/todos?q={word}", "/board?q={word}", "/board?scope=shop&q={word}", "/palette?q={word}")


def fill():
    """Gives what the addresses name, but the word."""
    from ledger.models import Evidence  # a benchmark reads the addresses without Django
    from tests.support import sample, sample_results

    named = sample.fill()
    with_a_diff = sample_results.fill()["waiting"][0]
    result = Evidence.objects.get(dispatch__todo=with_a_diff).pk
    return {**named, "result": result, "reviewed": with_a_diff}
