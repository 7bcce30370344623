-- Format 1. `reviews`, `texts` and `alerts` are the record; `facts` follows from them.

CREATE TABLE products (
    number INTEGER PRIMARY KEY,
    product_id TEXT NOT NULL UNIQUE,
    labels TEXT NOT NULL  -- {"brand": [time of the newest review that gave one, "Acme"], ...}
);

CREATE TABLE reviews (
    number INTEGER PRIMARY KEY,
    product INTEGER NOT NULL REFERENCES products,
    review_id TEXT NOT NULL,
    time INTEGER,
    text INTEGER REFERENCES texts,
    scored TEXT,     -- The model's highest-ranked event, as JSON without text, quotes or metadata.
    corrected TEXT,  -- The highest-ranked correction's event, which may arrive first.
    UNIQUE (product, review_id)
);

-- Rows are only appended, and overwritten in place: see texts.py.
CREATE TABLE texts (number INTEGER PRIMARY KEY, body BLOB NOT NULL);

CREATE TABLE facts (
    review INTEGER PRIMARY KEY REFERENCES reviews,
    product INTEGER NOT NULL REFERENCES products,
    time INTEGER NOT NULL,
    rating REAL,
    certainty REAL NOT NULL,
    complaint INTEGER NOT NULL,
    has_text INTEGER NOT NULL,
    is_corrected INTEGER NOT NULL,
    has_request INTEGER NOT NULL,
    cells BLOB NOT NULL
);

CREATE TABLE topics (
    number INTEGER PRIMARY KEY,
    level TEXT NOT NULL,
    parent TEXT NOT NULL,
    name TEXT NOT NULL
);

-- Each distinct mention as events gave it, to tell which topics a change of taxonomy touches.
CREATE TABLE mentions (mention TEXT PRIMARY KEY) WITHOUT ROWID;

-- Reviews whose facts are still those of the taxonomy before.
CREATE TABLE outdated (review INTEGER PRIMARY KEY REFERENCES reviews);

CREATE TABLE taxonomy (topics TEXT NOT NULL);

-- Alerts name the reviews that they quote, and hold none of their words.
CREATE TABLE alerts (
    alert_id TEXT PRIMARY KEY,
    product INTEGER NOT NULL REFERENCES products,
    time INTEGER NOT NULL,
    from_file INTEGER NOT NULL,
    alert TEXT NOT NULL
);

-- The last record that was taken in from each partition.
CREATE TABLE positions (
    topic TEXT,
    partition INTEGER,
    offset INTEGER NOT NULL,
    timestamp_ms INTEGER NOT NULL,
    PRIMARY KEY (topic, partition)
);
