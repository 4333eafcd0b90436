"""The tables. Times are seconds since 1970 on the database's clock, which all machines share."""

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

blobs = sa.Table(
    "blobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("size", sa.BigInteger, nullable=False),
    # In the future while a blob is being written, null while it is in use, 0 once discarded.
    sa.Column("expires_at", sa.Double, index=True),
    # A derived blob lives as long as its source, where it is found by name.
    sa.Column("source_id", sa.Text, index=True),
    sa.Column("name", sa.Text),
)

chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("blob_id", sa.ForeignKey("blobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

blob_uses = sa.Table(
    "blob_uses",
    metadata,
    sa.Column("owner_id", sa.Text, primary_key=True),  # a job or a model
    sa.Column("blob_id", sa.ForeignKey("blobs.id"), primary_key=True, index=True),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),  # the order of pages
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("lane", sa.Text, nullable=False),
    sa.Column("attempt", sa.Integer, nullable=False),  # only the latest may write
    sa.Column("interruptions", sa.Integer, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("algorithm", sa.Text, nullable=False),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("fraction", sa.Double, nullable=False),
    sa.Column("model_id", sa.Text),
    sa.Column("idempotency_key", sa.Text, index=True),
    sa.Column("fingerprint", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double, index=True),
    sa.Column("error", sa.JSON),
    sa.Column("warnings", sa.JSON, nullable=False),
    sa.Column("order", sa.JSON, nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text),
    sa.Column("version", sa.Integer),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("contents", sa.JSON, nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("summary", sa.JSON, nullable=False),  # for pages: the description less its columns
    sa.Column("description", sa.JSON, nullable=False),
    sa.UniqueConstraint("name", "version"),
)

aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("alias", sa.Text, primary_key=True),
    sa.Column("model_id", sa.ForeignKey("models.id"), nullable=False, index=True),
)

evaluations = sa.Table(
    "evaluations",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column(
        "model_id", sa.ForeignKey("models.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("result", sa.JSON, nullable=False),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("memory_limit", sa.BigInteger, nullable=False),
)

# Totals that outlive what they count: each name's last version, changes to models, fit times.
counters = sa.Table(
    "counters",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.BigInteger, nullable=False),
)
