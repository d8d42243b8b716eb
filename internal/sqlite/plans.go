package sqlite

/*
// These are defined by the copy of SQLite in the driver, which has no way to set the option.
int sqlite3_auto_extension(void (*)(void));
int sqlite3_db_config(void *, int, ...);

#define SQLITE_DBCONFIG_ENABLE_QPSG 1007

static int keep_plans(void *db, char **error, const void *api) {
	return sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, (int *)0);
}

static int keep_plans_everywhere(void) { return sqlite3_auto_extension((void (*)(void))keep_plans); }
*/
import "C"

// By default SQLite's planner looks at the values that are bound: in a LIMIT, or wherever it compares a
// condition with an index's. It must then compile the statement anew for every call, which costs more than
// most of our queries do. The "query planner stability guarantee" makes one plan serve all values.
func init() {
	if C.keep_plans_everywhere() != 0 {
		panic("SQLite does not start")
	}
}
