from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ledger", "0003_entry_answers")]

    operations = [
        migrations.RenameField("assignment", "effort", "applied_effort"),
        migrations.RenameField("assignment", "requested_effort", "effort"),
    ]
