import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_claimed_accounts"),
        ("studies", "0003_id_in_withdrawn_index"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="study",
            name="worklist",
        ),
        migrations.AlterField(
            model_name="searchterm",
            name="patient",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="terms",
                to="studies.patient",
            ),
        ),
        migrations.AddIndex(
            model_name="searchterm",
            index=models.Index(fields=["patient", "term"], name="studies_sea_patient_d51ba9_idx"),
        ),
        migrations.AddIndex(
            model_name="study",
            index=models.Index(
                condition=models.Q(("unread_since__isnull", False), ("withdrawn_because", "")),
                fields=["clinic", "priority", "unread_since", "tier", "withdrawn_because"],
                name="worklist",
            ),
        ),
    ]
