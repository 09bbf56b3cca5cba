-- The contents of files, for undo: compressed, and stored once in a namespace.
CREATE TABLE pollux.blobs (
    namespace text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL, -- SHA-256 of the contents
    data      bytea NOT NULL,
    PRIMARY KEY (namespace, key)
);
ALTER TABLE pollux.blobs ALTER data SET STORAGE EXTERNAL;

-- Which session needs which. It goes by id, as blobs may come before the log.
CREATE TABLE pollux.holds (
    namespace text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, id, key)
);
CREATE INDEX ON pollux.holds (namespace, key);
