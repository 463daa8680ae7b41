#include "mapping/jobs/watch.h"

#include <fcntl.h>
#include <jansson.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/log.h"

#define GLANCE G_TIME_SPAN_SECOND /* How soon what another process did is noticed. */
#define BETWEEN_NUDGES (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_CALM G_TIME_SPAN_MINUTE
#define LONGEST_RETRY (15 * G_TIME_SPAN_MINUTE)

static const char *state_dir(const LgWatch *watch) {
    return lg_journal_state_dir(watch->journal);
}

/* The first whole number of periods after the declaration that is later than `time`, so that runs never drift. */
static int64_t slot_after(const LgDeclaration *declared, int64_t time) {
    GTimeSpan every = declared->trigger.every;
    return time + every - (((time - declared->since) % every) + every) % every;
}

static gboolean is_periodic(const LgWatch *watch) {
    return watch->declared && watch->declared->trigger.every && !watch->declared->trigger.on_arrival;
}

static void load_schedule(LgWatch *watch) {
    g_autofree char *path = lg_active_path(state_dir(watch), watch->label, LG_ACTIVE_SCHEDULE);
    json_t *schedule = json_load_file(path, 0, NULL);
    json_int_t started = 0, successes = watch->declared->successes;
    json_unpack(schedule, "{sI sI}", "started", &started, "successes", &successes);
    json_decref(schedule);
    watch->started = started;
    watch->successes = successes;
    if (is_periodic(watch))
        watch->due = slot_after(watch->declared, MAX(started, watch->declared->since));
}

static void save_schedule(const LgWatch *watch) {
    g_autofree char *path = lg_active_path(state_dir(watch), watch->label, LG_ACTIVE_SCHEDULE);
    g_autofree char *text = g_strdup_printf(
        "{\"started\": %" G_GINT64_FORMAT ", \"successes\": %" G_GINT64_FORMAT "}\n", watch->started, watch->successes);
    g_autoptr(GError) problem = NULL;
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &problem))
        lg_log(LG_LOG_ERROR, "%s", problem->message);
}

static gboolean is_declared(LgWatch *watch) {
    if (!watch->declared && (watch->declared = lg_active_load(state_dir(watch), watch->label)))
        load_schedule(watch);
    return watch->declared != NULL;
}

LgWatch *lg_watch_new(LgJournal *journal, const char *label, gboolean resumed) {
    LgWatch *watch = g_atomic_rc_box_new(LgWatch);
    /* Files may have arrived while nothing was mounted. */
    *watch = (LgWatch){.journal = journal,
                       .label = g_strdup(label),
                       .name = lg_run_name_for(label),
                       .unjudged = TRUE,
                       .nudged = resumed};
    return watch;
}

static void clear(void *data) {
    LgWatch *watch = data;
    g_clear_pointer(&watch->declared, lg_declaration_free);
    g_free(watch->label);
    g_free(watch->name);
}

void lg_watch_unref(LgWatch *watch) {
    g_atomic_rc_box_release_full(watch, clear);
}

/* An abandoned run is left for the next to settle, since that may wait for the network. */
static gboolean is_held(const LgWatch *watch, uint64_t number) {
    g_autofree char *path = lg_journal_path(watch->journal, watch->name, number, NULL);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return FALSE;
    gboolean held = flock(folder, LOCK_SH | LOCK_NB) != 0;
    close(folder);
    return held;
}

/* Whether a run of the spec is queued or running, in whichever process. */
static gboolean is_busy(const LgWatch *watch) {
    g_autoptr(GArray) numbers = lg_journal_numbers(watch->journal, watch->name, LG_RUNS_UNFINISHED, NULL);
    gboolean busy = !numbers;
    for (guint i = 0; !busy && i < numbers->len; i++)
        busy = is_held(watch, g_array_index(numbers, uint64_t, i));
    return busy;
}

static gboolean last_run_failed(const LgWatch *watch) {
    g_autoptr(GArray) numbers = lg_journal_numbers(watch->journal, watch->name, LG_RUNS_LATEST, NULL);
    if (!numbers || numbers->len == 0)
        return FALSE;
    g_autofree char *path =
        lg_journal_path(watch->journal, watch->name, g_array_index(numbers, uint64_t, 0), LG_RUN_STATUS);
    g_autoptr(LgStatus) status = lg_status_load(path, NULL);
    /* One that is still said to run was abandoned. */
    return status && (lg_status_state(status) == LG_RUN_FAILED ||
                      (watch->declared->trigger.realtime && !lg_run_state_is_final(lg_status_state(status))));
}

/* `first` after one failure or none, and twice as long after each further one. */
static GTimeSpan backed_off(GTimeSpan first, unsigned failures, GTimeSpan longest) {
    GTimeSpan pause = first;
    for (unsigned i = 1; i < failures && pause < longest; i++)
        pause = MIN(pause * 2, longest);
    return pause;
}

/* Sets the time of the next look. */
static void rest(LgWatch *watch, int64_t now) {
    GTimeSpan every = watch->declared ? watch->declared->trigger.every : GLANCE;
    watch->due = now + backed_off(every, watch->failures, LONGEST_RETRY);
    watch->calm = now + (watch->failures ? backed_off(GLANCE, watch->failures, LONGEST_CALM) : 0);
}

static LgWatchStep next_for_arrivals(LgWatch *watch, int64_t now, int64_t *wake) {
    if (watch->unjudged) {
        if (is_busy(watch))
            return LG_WATCH_WAIT;
        watch->unjudged = FALSE;
        watch->failures = last_run_failed(watch) ? watch->failures + 1 : 0;
        rest(watch, now);
    }
    if (watch->due > now + MAX(watch->declared->trigger.every, LONGEST_RETRY) || watch->calm > now + LONGEST_CALM)
        rest(watch, now); /* The clock was set back. */
    int64_t due = watch->nudged ? MIN(watch->calm, watch->due) : watch->due;
    if (due > now)
        *wake = MIN(*wake, due);
    if (due > now || is_busy(watch))
        return LG_WATCH_WAIT;
    watch->nudged = FALSE;
    return LG_WATCH_LOOK;
}

/* `nudged` says that a run is owed: to a new mount, or after a failure. */
static LgWatchStep next_for_realtime(LgWatch *watch, int64_t now) {
    if (is_busy(watch)) {
        watch->unjudged = TRUE;
        watch->nudged = FALSE;
        return LG_WATCH_WAIT;
    }
    if (watch->unjudged && !watch->nudged && last_run_failed(watch)) {
        watch->failures = now - watch->started > LONGEST_RETRY ? 1 : watch->failures + 1;
        watch->due = now + backed_off(GLANCE, watch->failures, LONGEST_RETRY);
        watch->nudged = TRUE;
    }
    watch->unjudged = FALSE;
    watch->due = MIN(watch->due, now + LONGEST_RETRY); /* The clock may have been set back. */
    return watch->nudged && watch->due <= now ? LG_WATCH_RUN : LG_WATCH_WAIT;
}

static gboolean is_due(LgWatch *watch, int64_t now, int64_t *wake) {
    if (watch->declared->trigger.after) {
        watch->seen = lg_active_successes(state_dir(watch), watch->declared->trigger.after);
        return watch->seen != watch->successes;
    }
    watch->due = MIN(watch->due, slot_after(watch->declared, now)); /* The clock may have been set back. */
    if (watch->due > now)
        *wake = MIN(*wake, watch->due);
    return watch->due <= now;
}

LgWatchStep lg_watch_next(LgWatch *watch, int64_t now, int64_t *wake) {
    *wake = MIN(*wake, now + GLANCE);
    if (watch->looking)
        return LG_WATCH_WAIT;
    if (!is_declared(watch)) {
        g_autofree char *spec = lg_active_path(state_dir(watch), watch->label, LG_ACTIVE_SPEC);
        if (!g_file_test(spec, G_FILE_TEST_EXISTS))
            return LG_WATCH_FORGET;
        /* Its first run ended before it had loaded the spec. */
        return watch->due <= now && !is_busy(watch) ? LG_WATCH_LOOK : LG_WATCH_WAIT;
    }
    if (watch->declared->trigger.realtime)
        return next_for_realtime(watch, now);
    if (watch->declared->trigger.on_arrival)
        return next_for_arrivals(watch, now, wake);
    return is_due(watch, now, wake) && !is_busy(watch) ? LG_WATCH_RUN : LG_WATCH_WAIT;
}

static gboolean is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && (path[length] == '\0' || path[length] == '/');
}

void lg_watch_notice(LgWatch *watch, const char *path) {
    if (!is_declared(watch))
        return; /* Its first run has yet to list the source. */
    for (const char *const *watched = watch->declared->watched; *watched; watched++)
        watch->nudged |= is_within(path, *watched) || is_within(*watched, path); /* A folder can be moved in. */
}

gboolean lg_watch_looked(LgWatch *watch, LgLook result, int64_t now) {
    if (!is_declared(watch)) {
        watch->failures++;
        rest(watch, now);
        return FALSE;
    }
    if (!watch->declared->trigger.on_arrival)
        return FALSE;
    watch->looked = now;
    if (result == LG_LOOK_NOTHING)
        watch->failures = 0;
    rest(watch, now);
    watch->calm = now + BETWEEN_NUDGES;
    /* Where the look failed, a run shows why and raises the alarm. */
    return result != LG_LOOK_NOTHING;
}

void lg_watch_started(LgWatch *watch, gboolean queued, int64_t now) {
    const LgTrigger *trigger = &watch->declared->trigger;
    if (trigger->on_arrival) {
        watch->unjudged = queued;
        watch->failures += !queued;
        rest(watch, now);
    }
    if (!queued)
        return;
    if (trigger->realtime) {
        watch->unjudged = TRUE;
        watch->nudged = FALSE;
    }
    watch->started = now;
    watch->successes = watch->seen;
    if (is_periodic(watch))
        watch->due = slot_after(watch->declared, now);
    save_schedule(watch);
}

static json_t *time_or_null(int64_t time) {
    g_autoptr(GDateTime) moment = time ? g_date_time_new_from_unix_utc(time / G_TIME_SPAN_SECOND) : NULL;
    g_autofree char *text = moment ? g_date_time_format_iso8601(moment) : NULL;
    return text ? json_string(text) : json_null();
}

char *lg_watch_report(LgWatch *watch) {
    if (!is_declared(watch))
        return NULL;
    const LgTrigger *trigger = &watch->declared->trigger;
    g_autofree char *words = lg_trigger_describe(trigger);
    gboolean is_planned = is_periodic(watch) || (trigger->on_arrival && !watch->unjudged);
    json_t *report =
        json_pack("{ss so so so so}", "trigger", words, "active_since", time_or_null(watch->declared->since),
                  "last_looked_at", time_or_null(watch->looked), "last_started_at", time_or_null(watch->started),
                  "next_at", time_or_null(is_planned ? watch->due : 0));
    g_autofree char *text = json_dumps(report, JSON_INDENT(2));
    json_decref(report);
    return g_strconcat(text, "\n", NULL);
}
