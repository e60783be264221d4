-- The same expression is fine in a SELECT, a DEFAULT or a CHECK. Here it fails with 42P22.
CREATE TABLE t (b boolean GENERATED ALWAYS AS ('a' < 'b') STORED);
