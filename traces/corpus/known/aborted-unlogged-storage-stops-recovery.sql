-- The rollback removes the new storage's init fork and leaves its main fork, and the crash loses the
-- abort record. Redo brings the init fork back, and recovery dies copying it: "File exists".
CREATE TABLE kept (k int);
BEGIN;
CREATE UNLOGGED TABLE u (k int PRIMARY KEY);
ROLLBACK;
-- @crash
