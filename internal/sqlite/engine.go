package sqlite

/*
// These are defined by the copy of SQLite in the driver, which has no way to set the options below.
int sqlite3_config(int, ...);
int sqlite3_db_config(void *, int, ...);
int sqlite3_auto_extension(void (*)(void));

#define SQLITE_CONFIG_PAGECACHE 7
#define SQLITE_CONFIG_LOOKASIDE 13
#define SQLITE_DBCONFIG_ENABLE_QPSG 1007

// By default the planner looks at the values that are bound: in a LIMIT, or wherever it compares a condition
// with an index's. It must then compile the statement anew for every call, which costs more than most of
// our queries do. The "query planner stability guarantee" makes one plan serve all values.
static int keep_plans(void *db, char **error, const void *api) {
	return sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, (int *)0);
}

static int configure(void) {
	// Each connection would start with 20 pages of cache and a pool for small allocations, 135 KB that the heap
	// limit cannot take back. Cached statements would fill that pool and so leave it useless.
	return sqlite3_config(SQLITE_CONFIG_PAGECACHE, (void *)0, 0, 0) || sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0) ||
		sqlite3_auto_extension((void (*)(void))keep_plans);
}
*/
import "C"

func init() {
	if C.configure() != 0 {
		panic("SQLite was started before it could be configured")
	}
}
