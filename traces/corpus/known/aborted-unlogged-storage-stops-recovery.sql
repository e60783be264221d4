-- The rollback removes the new storage's init fork and leaves its main fork, and the crash loses the
-- abort record. Redo brings the init fork back, and recovery dies copying it: "File exists".
-- The load only pushes the earlier records out to the WAL's file, which from 17 nothing else does.
CREATE TABLE kept (k int);
BEGIN;
CREATE UNLOGGED TABLE u (k int PRIMARY KEY);
INSERT INTO kept SELECT g FROM generate_series(1, 20000) AS g;
ROLLBACK;
-- @crash
