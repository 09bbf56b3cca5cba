-- What the log says of its latest turn: running, waiting, or nothing once it has ended.
ALTER TABLE pollux.sessions ADD turn text NOT NULL DEFAULT '';

-- What attached clients ask of the process that runs a turn. A row lasts seconds.
CREATE TABLE pollux.requests (
    ticket  bigint PRIMARY KEY,
    session bigint NOT NULL,
    sent    timestamptz NOT NULL DEFAULT clock_timestamp(),
    request bytea NOT NULL,
    reply   bytea NOT NULL DEFAULT ''
);
