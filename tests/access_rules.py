"""Who may open each address. `test_access.py` fails for one that isn't here."""

# Each rule is those whom it lets in. The operator is a member of no clinic.
ADMINS = {"admin"}
CLINICIANS = ADMINS | {"clinician"}
MEMBERS = CLINICIANS | {"technician"}
READERS = MEMBERS | {"read key"}
OPERATOR = {"operator"}
SIGNED_IN = MEMBERS | OPERATOR | {"neighbour"}
EVERYONE = SIGNED_IN | {"stranger", "half-signed-in admin", "read key", "upload key"}

BY_NAME = [
    (
        EVERYONE,
        "favicon healthz language setup register captcha-image captcha-audio join sign-in "
        "password-forgotten password-reset api-token api-token-refresh api-schema api-docs",
    ),
    (set(), "metrics"),  # It has a token of its own.
    (SIGNED_IN | {"half-signed-in admin"}, "two-factor sign-out"),
    (SIGNED_IN, "home account password-change two-factor-change sign-out-everywhere"),
    (
        MEMBERS,
        "worklist needs-action dashboard upload import in-doubt studies studies-export study "
        "study-contact study-presence study-notes study-add study-redate retry report signed-pdf "
        "film-file film-reject film-restore patients patients-register patients-import patient "
        "patient-correct patient-upload model-card",
    ),
    (
        CLINICIANS,
        "study-sign study-amend study-move study-withdraw study-reinstate film-override "
        "film-take-out patient-merge",
    ),
    (
        ADMINS,
        "settings people member invitation-revoke keys key-revoke audit audit-export export "
        "study-erase patient-erase",
    ),
    (READERS | {"upload key"}, "api-studies"),
    (
        READERS,
        "api-me api-clinic api-worklist api-needs-action api-dashboard api-studies-export "
        "api-study api-study-report api-signed-pdf api-film-file api-patients api-patients-search "
        "api-patient api-patient-studies",
    ),
    (
        MEMBERS,
        "api-study-add api-study-presence api-study-contact api-study-notes api-study-retry "
        "api-study-identify api-study-redate api-film-reject api-film-restore api-patients-import "
        "api-patient-correct",
    ),
    (
        CLINICIANS,
        "api-study-sign api-study-amend api-study-move api-study-withdraw api-study-reinstate "
        "api-film-override api-film-take-out api-patient-merge",
    ),
    (ADMINS, "api-audit api-export api-patient-erase api-study-erase"),
    (MEMBERS, "connections study-deliveries delivery-retry film-dicom report-dicom"),
    (MEMBERS, "api-delivery-retry"),
    (READERS, "api-deliveries api-film-dicom api-report-dicom fhir-metadata fhir-search fhir-read"),
    (MEMBERS | {"upload key"}, "stow"),
    (
        CLINICIANS,
        "accuracy disagreements thresholds drift drift-close rehearsals rehearsal "
        "rehearsal-studies films-export api-accuracy api-disagreements api-thresholds "
        "api-thresholds-preview api-drift api-drift-close api-rehearsals api-rehearsal "
        "api-films-export",
    ),
    (
        ADMINS,
        "thresholds-save rehearsal-adopt rehearsal-decline api-rehearsal-adopt "
        "api-rehearsal-decline",
    ),
]

# The Django admin, by model. Its pages that belong to no model are for ADMINS | OPERATOR.
BY_MODEL = [
    (OPERATOR, "user installedmodel waitingfilm heartbeat backuprun"),
    (ADMINS | OPERATOR, "clinic membership tiercounts auditentry"),
    (ADMINS, "patient study analysis report addendum"),
    (OPERATOR, "allowedhost stranger"),
    (ADMINS | OPERATOR, "device arrival destination delivery"),
]
