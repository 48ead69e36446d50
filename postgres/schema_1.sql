CREATE TABLE astralis_runs (
	id text COLLATE "C" PRIMARY KEY,
	-- Random, so that an insert which is tried again knows its own row.
	origin bigint NOT NULL,

	-- The holder's random token, or null. The lease lasts for the term since it was renewed.
	lease   bigint,
	renewed timestamptz NOT NULL DEFAULT clock_timestamp(),
	term    interval NOT NULL,

	-- What the journal's two ends say. The status is empty before the first event.
	summary  text NOT NULL,
	workflow text COLLATE "C" NOT NULL,
	status   text COLLATE "C" NOT NULL,
	began    timestamptz NOT NULL,
	events   integer NOT NULL,
	-- The codes that the run has diverged from, if other code should try it.
	tried    text COLLATE "C" NOT NULL,

	-- How many messages the mailbox holds, and how many of them the run has seen.
	mail      integer NOT NULL DEFAULT 0,
	mail_seen integer NOT NULL,
	-- From when a worker should take the run, unless it is leased. Null is never.
	due_without_mail timestamptz,
	due_with_mail    timestamptz,
	due timestamptz GENERATED ALWAYS AS (CASE WHEN mail > mail_seen THEN due_with_mail ELSE due_without_mail END) STORED
) WITH (fillfactor = 80); -- a step changes no indexed column, so its update can stay in the page

CREATE INDEX astralis_runs_by_status   ON astralis_runs (status, began, id);
CREATE INDEX astralis_runs_by_workflow ON astralis_runs (workflow, status, began, id);
CREATE INDEX astralis_runs_due         ON astralis_runs (workflow, due) WHERE due IS NOT NULL;
CREATE INDEX astralis_runs_tried       ON astralis_runs (tried, workflow) WHERE tried <> '';

-- The lines that one commit added to a journal, byte for byte, and the seq of the last.
CREATE TABLE astralis_lines (
	run   text COLLATE "C" REFERENCES astralis_runs ON DELETE CASCADE,
	seq   integer,
	lines bytea NOT NULL,
	PRIMARY KEY (run, seq)
);

CREATE TABLE astralis_blobs (
	run  text COLLATE "C" REFERENCES astralis_runs ON DELETE CASCADE,
	hash text COLLATE "C",
	data bytea NOT NULL,
	PRIMARY KEY (run, hash)
);

CREATE TABLE astralis_mail (
	run     text COLLATE "C" REFERENCES astralis_runs ON DELETE CASCADE,
	number  integer,
	origin  bigint NOT NULL,
	message bytea NOT NULL,
	PRIMARY KEY (run, number)
);
