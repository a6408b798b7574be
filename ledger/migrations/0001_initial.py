import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(unique=True)),
                ("request_digest", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField()),
                ("body", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.IntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("prepared", "Prepared"),
                            ("awaiting_session", "Awaiting Session"),
                            ("enrolling", "Enrolling"),
                            ("dispatched", "Dispatched"),
                            ("resolved", "Resolved"),
                            ("declined", "Declined"),
                            ("failed", "Failed"),
                            ("expired", "Expired"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="prepared",
                        max_length=16,
                    ),
                ),
                ("mode", models.CharField(max_length=8)),
                ("vendor", models.CharField(max_length=20)),
                ("folder", models.TextField()),
                (
                    "candidate_id",
                    models.TextField(blank=True, help_text="The open chat that was chosen."),
                ),
                ("launches", models.BooleanField(help_text="Coop itself starts the chat.")),
                ("changes", models.BooleanField()),
                ("requested_effort", models.CharField(max_length=6)),
                (
                    "effort",
                    models.CharField(
                        blank=True, help_text="What was really applied.", max_length=6
                    ),
                ),
                ("marker", models.CharField(max_length=32, unique=True)),
                ("prompt", models.TextField()),
                (
                    "not_pulled",
                    models.TextField(blank=True, help_text="Why Coop did not pull the checkout."),
                ),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "searching",
                    models.BooleanField(
                        default=False,
                        help_text="A launch may have made a chat that Coop has not found.",
                    ),
                ),
                ("accepted_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("source", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("kind", models.CharField(max_length=40)),
                ("table", models.CharField(max_length=20)),
                ("row", models.BigIntegerField()),
                ("actor", models.TextField()),
                ("door", models.CharField(max_length=20)),
                ("message", models.JSONField(default=dict)),
                ("data", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("folded_name", models.TextField(editable=False, unique=True)),
                ("archived", models.BooleanField(default=False)),
                ("ssh_target", models.TextField(blank=True)),
                ("reachable", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True, help_text="Why it cannot be reached.")),
                (
                    "facts",
                    models.JSONField(default=dict, help_text="What its helper last said of it."),
                ),
                (
                    "vendors",
                    models.JSONField(default=dict, help_text="Each program's version and problem."),
                ),
            ],
            options={
                "ordering": ["folded_name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("format", models.CharField(max_length=10)),
                ("name", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Outbox",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.TextField(unique=True)),
                (
                    "handled_to",
                    models.BigIntegerField(help_text="The last notification sent or dropped."),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("due_at", models.DateTimeField()),
                ("problem", models.TextField(blank=True, help_text="Why the last attempt failed.")),
            ],
            options={
                "verbose_name_plural": "outboxes",
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("folded_name", models.TextField(editable=False, unique=True)),
                ("archived", models.BooleanField(default=False)),
                (
                    "permissions",
                    models.JSONField(
                        default=dict, help_text="For each vendor, what workers may do unasked."
                    ),
                ),
                (
                    "syncs_on_office",
                    models.BooleanField(
                        default=False,
                        help_text="Pull at the start and push at the end on office too.",
                    ),
                ),
                (
                    "check_command",
                    models.TextField(blank=True, help_text="What must pass before a todo closes."),
                ),
                (
                    "check_seconds",
                    models.IntegerField(default=900, help_text="The check's deadline."),
                ),
            ],
            options={
                "ordering": ["folded_name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("paused", models.TextField(blank=True, help_text="Why it starts nothing.")),
                (
                    "resumed_at",
                    models.DateTimeField(
                        blank=True, help_text="Failures before this no longer count.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RateLimit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("vendor", models.CharField(max_length=20, unique=True)),
                ("retry_at", models.DateTimeField()),
                (
                    "nudged_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Empty while Coop waits for the time to try again.",
                        null=True,
                    ),
                ),
                ("tries", models.IntegerField(default=0)),
                (
                    "stalled",
                    models.JSONField(default=list, help_text="The sessions that it has stopped."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scope",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("folded_name", models.TextField(editable=False, unique=True)),
                ("archived", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["folded_name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Dispatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("invited", "Invited"),
                            ("accepted", "Accepted"),
                            ("declined", "Declined"),
                            ("withdrawn", "Withdrawn"),
                            ("resolved", "Resolved"),
                            ("released", "Released"),
                            ("stolen", "Stolen"),
                            ("closed", "Closed"),
                        ],
                        db_index=True,
                        default="invited",
                        max_length=9,
                    ),
                ),
                ("token", models.CharField(max_length=32, unique=True)),
                ("folder", models.TextField()),
                ("changes", models.BooleanField()),
                (
                    "revision",
                    models.IntegerField(
                        help_text="The newest revision that the chat surely has seen."
                    ),
                ),
                (
                    "shown_revision",
                    models.IntegerField(
                        default=0,
                        help_text="The newest that it was shown in an answer, which may have been lost.",
                    ),
                ),
                (
                    "git_tips",
                    models.JSONField(
                        default=dict, help_text="Where HEAD and each branch stood at acceptance."
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("accepted_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "assignment",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="ledger.assignment",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "dispatches",
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("reply", "Reply"),
                            ("note", "Note"),
                            ("question", "Question"),
                            ("report", "Report"),
                        ],
                        max_length=8,
                    ),
                ),
                ("author", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "revision",
                    models.IntegerField(help_text="The todo's revision once this was written."),
                ),
                ("delivered_at", models.DateTimeField(blank=True, null=True)),
                ("source", models.JSONField(default=dict)),
                ("body", models.TextField()),
                (
                    "dispatch",
                    models.ForeignKey(
                        blank=True,
                        help_text="Set when the words are a chat's.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="ledger.dispatch",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
            },
        ),
        migrations.AddField(
            model_name="dispatch",
            name="question",
            field=models.ForeignKey(
                blank=True,
                help_text="Its question to the owner, until that is answered.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="ledger.entry",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="host",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="ledger.host",
            ),
        ),
        migrations.AddField(
            model_name="dispatch",
            name="project",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="dispatches",
                to="ledger.project",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="ledger.project",
            ),
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("vendor", models.CharField(max_length=20)),
                ("native_id", models.TextField()),
                ("folder", models.TextField(blank=True)),
                ("link", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
                ("launched", models.BooleanField(default=False, help_text="Coop started it.")),
                (
                    "continued",
                    models.BooleanField(default=False, help_text="Its id is no longer its first."),
                ),
                (
                    "gone",
                    models.BooleanField(
                        default=False, help_text="It has ended and cannot be woken."
                    ),
                ),
                ("stopped_by_owner", models.BooleanField(default=False)),
                ("stop_due_at", models.DateTimeField(blank=True, null=True)),
                (
                    "activity",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("idle", "Idle"),
                            ("needs_input", "Needs Input"),
                            ("error", "Error"),
                            ("stopped", "Stopped"),
                            ("unknown", "Unknown"),
                        ],
                        default="unknown",
                        max_length=11,
                    ),
                ),
                ("activity_since", models.DateTimeField()),
                (
                    "activity_waiting",
                    models.TextField(blank=True, help_text="Its question, or its error."),
                ),
                (
                    "activity_escalated",
                    models.DateTimeField(
                        blank=True,
                        help_text="The start of the wait that has been escalated.",
                        null=True,
                    ),
                ),
                ("answer_at", models.TextField(blank=True, help_text="Where a person answers it.")),
                ("last_words", models.TextField(blank=True)),
                (
                    "recent",
                    models.JSONField(
                        default=list, help_text="Its newest words and tool calls, masked."
                    ),
                ),
                (
                    "watched",
                    models.BooleanField(
                        default=False, help_text="Coop keeps its reading up to date."
                    ),
                ),
                (
                    "moved_at",
                    models.DateTimeField(
                        blank=True, help_text="When Coop last saw its transcript move.", null=True
                    ),
                ),
                (
                    "moved_mark",
                    models.FloatField(
                        blank=True,
                        help_text="The time of that move, by its host's clock.",
                        null=True,
                    ),
                ),
                ("episode", models.IntegerField(default=0)),
                (
                    "episode_activity",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("working", "Working"),
                            ("idle", "Idle"),
                            ("needs_input", "Needs Input"),
                            ("error", "Error"),
                            ("stopped", "Stopped"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=11,
                    ),
                ),
                ("episode_evidence", models.CharField(blank=True, max_length=64)),
                ("episode_since", models.DateTimeField(blank=True, null=True)),
                (
                    "asks_in_words",
                    models.BooleanField(
                        default=False,
                        help_text="No dialog is open, so a reply can answer its question.",
                    ),
                ),
                (
                    "rate_limited",
                    models.BooleanField(default=False, help_text="Its error is a rate limit."),
                ),
                (
                    "limit_ends_at",
                    models.DateTimeField(
                        blank=True, help_text="When that limit ends, if the vendor says.", null=True
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
                        to="ledger.host",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="dispatch",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="dispatches",
                to="ledger.session",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="session",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="ledger.session",
            ),
        ),
        migrations.CreateModel(
            name="Standby",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "dispatch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, to="ledger.dispatch"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "standbys",
            },
        ),
        migrations.CreateModel(
            name="Todo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=500)),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(0, "low"), (1, "normal"), (2, "high"), (3, "urgent")]
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("taken", "Taken"), ("done", "Done")],
                        default="open",
                        max_length=5,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("completed", "Completed"), ("dropped", "Dropped")],
                        max_length=9,
                    ),
                ),
                ("revision", models.IntegerField(default=1)),
                ("created_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                ("source", models.JSONField(default=dict)),
                ("body", models.TextField(blank=True)),
                ("search_text", models.TextField(editable=False)),
                (
                    "closed_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="Set when its worker closed it.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.dispatch",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="todos",
                        to="ledger.project",
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="todos",
                        to="ledger.scope",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QueueEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("started", "Started"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=9,
                    ),
                ),
                ("paused", models.BooleanField(default=False)),
                ("vendor", models.CharField(max_length=20)),
                ("changes", models.BooleanField()),
                ("effort", models.CharField(max_length=6)),
                (
                    "obstacle",
                    models.TextField(
                        blank=True, help_text="What the last look at its checkout found."
                    ),
                ),
                ("obstacle_needs_owner", models.BooleanField(default=False)),
                ("look_again_at", models.DateTimeField(blank=True, null=True)),
                (
                    "told",
                    models.TextField(
                        blank=True, help_text="The hold that the owner has been told of."
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("summarised", models.BooleanField(default=False)),
                ("source", models.JSONField(default=dict)),
                (
                    "assignment",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="queue_entry",
                        to="ledger.assignment",
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.host",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.project",
                    ),
                ),
                (
                    "todo",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="queue_entries",
                        to="ledger.todo",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "queue entries",
            },
        ),
        migrations.CreateModel(
            name="Provenance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "mark",
                    models.CharField(
                        db_index=True, help_text="Outlives a move of the file.", max_length=20
                    ),
                ),
                (
                    "alias",
                    models.CharField(
                        db_index=True, help_text="Outlives a new title.", max_length=20
                    ),
                ),
                (
                    "digest",
                    models.CharField(
                        help_text="Of what its source said at the time.", max_length=20
                    ),
                ),
                (
                    "todo",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="provenance",
                        to="ledger.todo",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("result", "Result"),
                            ("question", "Question"),
                            ("failure", "Failure"),
                            ("escalation", "Escalation"),
                            ("waiting", "Waiting"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "heading",
                    models.TextField(help_text="The todo's number and title, and the host."),
                ),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("episode", "The chat's wait, error, rest or stop"),
                            ("silence", "A working chat's silence"),
                            ("binding", "The binding, until a reply"),
                            ("host_unknown", "Chats on the host that cannot be read"),
                            ("host_error", "Errors of one vendor on the host"),
                        ],
                        max_length=12,
                    ),
                ),
                ("episode", models.IntegerField(default=0)),
                ("seen_at", models.DateTimeField(blank=True, null=True)),
                (
                    "passed_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When Coop found that its cause had passed.",
                        null=True,
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notifications",
                        to="ledger.event",
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.host",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.session",
                    ),
                ),
                (
                    "todo",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notifications",
                        to="ledger.todo",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("set_up", "Set Up"),
                            ("invitation", "Invitation"),
                            ("reply", "Reply"),
                            ("edit", "Edit"),
                            ("prompt", "Prompt to act"),
                            ("newcomer", "Newcomer"),
                            ("ended", "Ended"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("dropped", "Dropped"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=9,
                    ),
                ),
                (
                    "revision",
                    models.IntegerField(
                        default=0, help_text="The todo's revision that it conveys."
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
                (
                    "due_at",
                    models.DateTimeField(help_text="When to send it, or to look for its receipt."),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("reported_late", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="ledger.assignment",
                    ),
                ),
                (
                    "dispatch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="ledger.dispatch",
                    ),
                ),
                (
                    "entry",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="ledger.entry",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="ledger.session",
                    ),
                ),
                (
                    "todo",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="ledger.todo",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="event",
            name="todo",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="events",
                to="ledger.todo",
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="todo",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="thread", to="ledger.todo"
            ),
        ),
        migrations.AddField(
            model_name="dispatch",
            name="todo",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="dispatches",
                to="ledger.todo",
            ),
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "predecessor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dependents",
                        to="ledger.todo",
                    ),
                ),
                (
                    "todo",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dependencies",
                        to="ledger.todo",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "dependencies",
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="todo",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="ledger.todo",
            ),
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("abandoned", "Abandoned"),
                        ],
                        default="running",
                        max_length=9,
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Of its files on the host.", max_length=32, unique=True
                    ),
                ),
                (
                    "on_host",
                    models.BooleanField(
                        default=True, help_text="It has yet to be cleared away there."
                    ),
                ),
                ("command", models.TextField()),
                ("seconds", models.IntegerField(help_text="Its deadline.")),
                ("unpushed_because", models.TextField(blank=True)),
                (
                    "revision",
                    models.IntegerField(help_text="The todo's revision that the report answers."),
                ),
                (
                    "git_tips",
                    models.JSONField(default=dict, help_text="Where HEAD and each branch stood."),
                ),
                ("created_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("ending", models.TextField(blank=True, help_text="How it ended, in a sentence.")),
                ("output", models.TextField(blank=True, help_text="The end of it, masked.")),
                (
                    "dispatch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="checks",
                        to="ledger.dispatch",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.entry",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("on_host", True)), fields=["id"], name="check_on_host"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("dispatch"),
                        condition=models.Q(("state", "running")),
                        name="one_running_check",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("recorded", "Recorded"),
                            ("missing", "Missing"),
                        ],
                        default="pending",
                        help_text="Of its commits.",
                        max_length=8,
                    ),
                ),
                ("problem", models.TextField(blank=True, help_text="Why a part of it is missing.")),
                (
                    "result_at",
                    models.DateTimeField(db_index=True, help_text="When the work ended."),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, help_text="When to gather, or again.", null=True
                    ),
                ),
                ("failures", models.IntegerField(default=0)),
                ("sighted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "sighting",
                    models.JSONField(default=dict, help_text="The checkout, as it stood then."),
                ),
                (
                    "commits",
                    models.JSONField(
                        default=list, help_text="Its own and the unattributed ones, oldest first."
                    ),
                ),
                (
                    "other_commits",
                    models.IntegerField(default=0, help_text="Pulled, or another worker's."),
                ),
                (
                    "shared",
                    models.BooleanField(
                        default=False, help_text="Another worker had the checkout too."
                    ),
                ),
                ("input_tokens", models.BigIntegerField(blank=True, null=True)),
                ("cached_tokens", models.BigIntegerField(blank=True, null=True)),
                ("output_tokens", models.BigIntegerField(blank=True, null=True)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("awaited", "Awaited"),
                            ("good", "Looks good"),
                            ("sent_back", "Sent Back"),
                        ],
                        max_length=9,
                    ),
                ),
                ("reviewed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "counted",
                    models.JSONField(
                        default=list, help_text="The model's responses that were counted."
                    ),
                ),
                (
                    "diff",
                    models.JSONField(
                        default=list, help_text="Each commit's patch to each file, masked."
                    ),
                ),
                (
                    "dispatch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, to="ledger.dispatch"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "evidence",
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["due_at"],
                        name="to_gather",
                    ),
                    models.Index(
                        condition=models.Q(("verdict", "awaited")), fields=["id"], name="to_review"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Obligation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_at", models.DateTimeField()),
                (
                    "parked",
                    models.TextField(blank=True, help_text="Why it is parked until it is due."),
                ),
                ("discharged_at", models.DateTimeField(blank=True, null=True)),
                ("reminders", models.IntegerField(default=0)),
                (
                    "woken",
                    models.BooleanField(
                        default=False, help_text="The chief has woken its stopped chat."
                    ),
                ),
                (
                    "counted_revision",
                    models.IntegerField(
                        default=0,
                        help_text="The todo's revision that those two count for. A reply starts afresh.",
                    ),
                ),
                (
                    "referred_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When it was last put before an external chief.",
                        null=True,
                    ),
                ),
                (
                    "referral",
                    models.BigIntegerField(default=0, help_text="The event that recorded that."),
                ),
                (
                    "dispatch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, to="ledger.dispatch"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("discharged_at__isnull", True)),
                        fields=["due_at"],
                        name="owed",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Limit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workers", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "per_checkout",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Workers that may change one of the project's checkouts.",
                        null=True,
                    ),
                ),
                (
                    "host",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="ledger.host",
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="ledger.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("host__isnull", False),
                                ("per_checkout__isnull", True),
                                ("project__isnull", True),
                            ),
                            models.Q(("host__isnull", True), ("project__isnull", False)),
                            _connector="OR",
                        ),
                        name="a_limit_is_for_a_host_or_a_project",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Checkout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="checkouts",
                        to="ledger.host",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="checkouts",
                        to="ledger.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("project"), models.F("host"), name="one_checkout_on_a_host"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("watched", True)), fields=["id"], name="watched"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("stop_due_at__isnull", False)), fields=["id"], name="stopping"
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                models.F("native_id"),
                models.F("vendor"),
                models.F("host"),
                name="one_session_for_a_chat",
            ),
        ),
        migrations.AddIndex(
            model_name="todo",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True)),
                fields=["priority", "id"],
                name="todo_active",
            ),
        ),
        migrations.AddIndex(
            model_name="todo",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True)),
                fields=["scope", "priority", "id"],
                name="todo_active_scope",
            ),
        ),
        migrations.AddIndex(
            model_name="todo",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True)),
                fields=["status", "priority", "id"],
                name="todo_status",
            ),
        ),
        migrations.AddIndex(
            model_name="todo",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False)),
                fields=["closed_at", "id"],
                name="todo_done",
            ),
        ),
        migrations.AddIndex(
            model_name="todo",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False)),
                fields=["scope", "closed_at", "id"],
                name="todo_done_scope",
            ),
        ),
        migrations.AddConstraint(
            model_name="todo",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        models.Q(("closed_at__isnull", True)),
                        ("outcome", ""),
                        ("status__in", ["open", "taken"]),
                    ),
                    models.Q(
                        models.Q(("closed_at__isnull", False)),
                        ("outcome__in", ["completed", "dropped"]),
                        ("status", "done"),
                    ),
                    _connector="OR",
                ),
                name="only_a_done_todo_has_an_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="queueentry",
            index=models.Index(
                condition=models.Q(("summarised", False)), fields=["id"], name="unsummarised"
            ),
        ),
        migrations.AddConstraint(
            model_name="queueentry",
            constraint=models.UniqueConstraint(
                models.F("todo"),
                condition=models.Q(("state__in", ("waiting", "started"))),
                name="one_queue_entry",
            ),
        ),
        migrations.AddConstraint(
            model_name="queueentry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("assignment__isnull", True),
                        ("ended_at__isnull", True),
                        ("state", "waiting"),
                    ),
                    models.Q(
                        ("assignment__isnull", False),
                        ("ended_at__isnull", True),
                        ("state", "started"),
                    ),
                    models.Q(
                        models.Q(("state__in", ("waiting", "started")), _negated=True),
                        ("ended_at__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="a_queue_entry_matches_its_state",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("passed_at", None)), fields=["type", "id"], name="not_passed"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["table", "row"], name="event_subject"),
        ),
        migrations.AddConstraint(
            model_name="dispatch",
            constraint=models.UniqueConstraint(
                models.F("todo"),
                condition=models.Q(("state__in", ("invited", "accepted"))),
                name="one_live_dispatch",
            ),
        ),
        migrations.AddConstraint(
            model_name="dispatch",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("accepted_at__isnull", True),
                        ("ended_at__isnull", True),
                        ("state", "invited"),
                    ),
                    models.Q(
                        ("accepted_at__isnull", False),
                        ("ended_at__isnull", True),
                        ("state", "accepted"),
                    ),
                    models.Q(
                        ("accepted_at__isnull", True),
                        ("ended_at__isnull", False),
                        ("state__in", ["declined", "withdrawn"]),
                    ),
                    models.Q(
                        ("accepted_at__isnull", False),
                        ("ended_at__isnull", False),
                        ("state__in", ["resolved", "released", "stolen", "closed"]),
                    ),
                    _connector="OR",
                ),
                name="dispatch_times_match_its_state",
            ),
        ),
        migrations.AddIndex(
            model_name="dependency",
            index=models.Index(fields=["predecessor", "todo"], name="followers"),
        ),
        migrations.AddConstraint(
            model_name="dependency",
            constraint=models.UniqueConstraint(
                fields=("todo", "predecessor"), name="one_dependency"
            ),
        ),
        migrations.AddConstraint(
            model_name="dependency",
            constraint=models.CheckConstraint(
                condition=models.Q(("todo", models.F("predecessor")), _negated=True),
                name="not_after_itself",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("searching", True)), fields=["id"], name="searching"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["host", "state"], name="assignment_on_host"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("todo"),
                condition=models.Q(
                    ("state__in", ("prepared", "awaiting_session", "enrolling", "dispatched"))
                ),
                name="one_active_assignment",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("ended_at__isnull", True),
                        ("state__in", ("prepared", "awaiting_session", "enrolling", "dispatched")),
                    ),
                    models.Q(
                        ("ended_at__isnull", False),
                        ("state__in", ["resolved", "declined", "failed", "expired", "cancelled"]),
                    ),
                    _connector="OR",
                ),
                name="an_assignment_is_active_or_ended",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("accepted_at__isnull", True),
                    ("state__in", ["dispatched", "resolved", "declined"]),
                    _connector="OR",
                ),
                name="acceptance_is_final",
            ),
        ),
    ]
