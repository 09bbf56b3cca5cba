CREATE TABLE pollux.version (version bigint NOT NULL);
INSERT INTO pollux.version VALUES (0);

-- One row a session: what a listing shows, and the fence for its writer.
-- Text that a person or a model wrote is bytea, because text cannot hold NUL.
CREATE TABLE pollux.sessions (
    -- Also the session's advisory lock. It starts at "plux" in the high bytes,
    -- away from the locks of other programs.
    key       bigint GENERATED ALWAYS AS IDENTITY (START WITH 8100978987989204992) PRIMARY KEY,
    namespace text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    project   text COLLATE "C" NOT NULL, -- SHA-256 of the folder's path
    parent    text COLLATE "C" NOT NULL,
    header    bytea NOT NULL,
    title     bytea NOT NULL,
    updated   timestamptz NOT NULL,
    listed    boolean NOT NULL,
    seq       bigint NOT NULL, -- of the last write
    writer    bigint NOT NULL, -- who made it, for one who missed the acknowledgement
    drafting  boolean NOT NULL,
    UNIQUE (namespace, id)
) WITH (fillfactor = 80);
CREATE INDEX ON pollux.sessions (namespace, updated DESC, id) WHERE listed;
CREATE INDEX ON pollux.sessions (namespace, project, updated DESC, id) WHERE listed;
CREATE INDEX ON pollux.sessions (namespace, parent) WHERE parent <> '';

-- One row a write. In order, the rows that are not drafts make up the log.
CREATE TABLE pollux.entries (
    session bigint NOT NULL,
    seq     bigint NOT NULL,
    draft   boolean NOT NULL,
    lines   bytea NOT NULL,
    PRIMARY KEY (session, seq)
);
-- Large rows are mostly images, which cost time to compress and gain little.
ALTER TABLE pollux.entries ALTER lines SET STORAGE EXTERNAL;
