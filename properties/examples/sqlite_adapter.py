"""SQLite as a target: bulkcheck run --target 'exec:python3 sqlite_adapter.py'"""
import json, pathlib, re, sqlite3, sys

CAPABILITIES = "copy insertValues insertSelect notNull check unique delete reads transactions savepoints badRows crashes"
SQLSTATES = {"NOT NULL": "23502", "CHECK": "23514", "UNIQUE": "23505", "no such savepoint": "3B001"}
class Refused(Exception): """Holds a SQLSTATE for a rule that SQLite does not have."""

def typed(row, types):  # SQLite would store any value in any column.
    if len(row) > len(types): raise Refused("22P04")
    for value, name in zip(row, types):
        if value is None or name == "text": continue
        digits, limit = re.match(r" *[-+]?\d+|", str(value))[0], 2**31 if name == "int" else 2**63
        if digits and not -limit <= int(digits) < limit: raise Refused("22003")
        if not digits or digits != str(value).rstrip(" "): raise Refused("22P02")
    if len(row) < len(types): raise Refused("22P04")
    return row

def query(sql):  # PostgreSQL sorts NULL as the greatest value.
    nulls = lambda key: key if "NULLS" in key else key + (" NULLS FIRST" if "DESC" in key else " NULLS LAST")
    return db.execute(re.sub("ORDER BY .*", lambda by: ",".join(map(nulls, by[0].split(","))), sql)).fetchall()

def load(op, sql):
    types = dict(db.execute("SELECT name, lower(type) FROM pragma_table_info(?)", [op["table"]]))
    names = op.get("columns", list(types))
    if op["kind"] != "copy": rows = query(re.search("(VALUES|SELECT) .*", sql)[0])
    else: rows = ([None if f == r"\N" else f for f in line.split("\t")] for line in op["data"]["bytes"].splitlines())
    rows = (typed(row, [types[name] for name in names]) for row in rows)
    insert = f"INSERT INTO {op['table']} ({','.join(names)}) VALUES ({','.join('?' * len(names))})"
    return db.executemany(insert, list(rows) if op["kind"] == "insertValues" else rows)  # VALUES is typed first.

def run(op, sql, kind):
    if block == "failed" and kind not in ("commit", "rollback", "rollbackTo"): raise Refused("25P02")
    if block is None and kind in ("savepoint", "release", "rollbackTo"): raise Refused("25P01")
    if not db.in_transaction: db.execute("BEGIN")
    if kind == "rollback" or (kind == "commit" and block == "failed"): db.rollback()
    if kind in ("begin", "commit", "rollback"): return {"kind": "done"}
    if kind == "select": return {"kind": "rows", "rows": [[v if v is None else str(v) for v in row] for row in query(sql)]}
    if "PRIMARY KEY" in sql: sql += " WITHOUT ROWID"  # Otherwise the key may be NULL.
    count = (load(op, sql) if kind in ("copy", "insertValues", "insertSelect") else db.execute(sql)).rowcount
    return {"kind": "done"} if count < 0 else {"kind": "count", "count": count}

db = block = None  # `block` is the client's transaction: None, "open" or "failed".
for line in sys.stdin:
    request = json.loads(line)
    method, params, reply = request["method"], request["params"], {"result": None}
    try:
        if method == "initialize":
            directory = pathlib.Path(params["directory"])
            reply["result"] = {"protocol": 1, "name": "SQLite", "capabilities": CAPABILITIES.split(), "crashByKill": True}
        elif method in ("reset", "crash"):  # `crash` comes to a new process, once bulkcheck has killed the old one.
            if db: db.close()
            for file in directory.glob("db*") if method == "reset" else []: file.unlink()
            db, block = sqlite3.connect(directory / "db", isolation_level=None), None
            db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = 1")  # Uncommitted pages reach the file.
        elif method == "execute":
            kind = params["statement"]["kind"]
            reply["result"] = run(params["statement"], params["sql"], kind)
            block = "open" if kind == "begin" or (block and kind not in ("commit", "rollback")) else None
            if block is None: db.commit()
    except Exception as error:
        state = str(error) if isinstance(error, Refused) else SQLSTATES.get(re.split(" constraint|:", str(error))[0])
        reply = {"result": {"kind": "error", "sqlstate": state}} if state else {"error": {"code": 1, "message": repr(error)}}
        if block: block = "failed"
        elif db: db.rollback()
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
