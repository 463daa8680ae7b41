/* The journal's SQLite database, for the modules that keep tables in it. docs/publishing.md describes them.
 * Threads: any thread may make any call. A transaction keeps other threads out until it ends. */
#pragma once
#include "common/error.h"

typedef struct LgDatabase LgDatabase;

/* Opens `state_dir`/journal.db and brings it to today's schema. Only one process at a time may be in this call. */
LgDatabase *lg_database_open(const char *state_dir, GError **error);
void lg_database_free(LgDatabase *database);

/* What a statement's ?1, ?2, ... stand for. Each is text or NULL; an INTEGER column makes a number of its text. */
typedef struct {
    const char *values[20];
} LgArguments;
#define LG_ARGUMENTS(...) (&(LgArguments){{__VA_ARGS__}})

typedef struct {
    char text[24];
} LgDigits;
LgDigits lg_digits(uint64_t number);

/* Borrows the columns of one row, each as text or NULL. */
typedef void (*LgTakeRow)(const char *const *row, void *data);
uint64_t lg_column_number(const char *column);

/* Runs one statement, whose `sql` must outlive the database. `arguments` and `take` may be NULL. */
gboolean lg_database_query(LgDatabase *database, const char *sql, const LgArguments *arguments, LgTakeRow take,
                           void *data, GError **error);

static inline gboolean lg_database_change(LgDatabase *database, const char *sql, const LgArguments *arguments,
                                          GError **error) {
    return lg_database_query(database, sql, arguments, NULL, NULL, error);
}

/* Every commit outlives its process. One that also outlives the power costs a sync. */
typedef enum { LG_SURVIVE_CRASH, LG_SURVIVE_POWER_CUT } LgDurability;

typedef gboolean (*LgTransaction)(LgDatabase *database, void *data, GError **error);

/* Keeps all that `body` changes if it succeeds, and else none. */
gboolean lg_database_transact(LgDatabase *database, LgDurability durability, LgTransaction body, void *data,
                              GError **error);
