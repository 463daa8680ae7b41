#include "tools/lakesim/admin.h"

#include "tools/lakesim/operations.h"

static GMutex lock;
static json_t *stats;

/* Call with the lock held. */
static json_t *current_stats(void) {
    if (!stats)
        stats = json_pack("{si si si s{} s{} s{}}", "requests", 0, "bytes_in", 0, "bytes_out", 0, "operations",
                          "statuses", "faults");
    return stats;
}

static void add(json_t *object, const char *name, uint64_t amount) {
    json_object_set_new(object, name, json_integer(json_integer_value(json_object_get(object, name)) + amount));
}

void sim_count(const char *operation, unsigned status, uint64_t bytes_in, uint64_t bytes_out) {
    char status_text[12];
    g_snprintf(status_text, sizeof status_text, "%u", status);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    json_t *counts = current_stats();
    add(counts, "requests", 1);
    add(counts, "bytes_in", bytes_in);
    add(counts, "bytes_out", bytes_out);
    add(json_object_get(counts, "operations"), operation, 1);
    add(json_object_get(counts, "statuses"), status_text, 1);
}

void sim_count_sent(uint64_t bytes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    add(current_stats(), "bytes_out", bytes);
}

void sim_count_mishap(const char *name) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    add(json_object_get(current_stats(), "faults"), name, 1);
}

SimFault sim_show_stats(SimRequest *request) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    sim_reply_json(request, json_incref(current_stats()));
    return SIM_OK;
}

SimFault sim_reset_stats(SimRequest *request) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    sim_reply_json(request, current_stats());
    stats = NULL;
    return SIM_OK;
}

SimFault sim_show_endpoints(SimRequest *request) {
    char *const *urls = sim_settings.urls;
    sim_reply_json(request, json_pack("{ss ss ss}", "endpoint", urls[SIM_BOTH], "dfs_endpoint", urls[SIM_DFS],
                                      "blob_endpoint", urls[SIM_BLOB]));
    return SIM_OK;
}

SimFault sim_set_switches(SimRequest *request) {
    for (guint i = 0; i < request->query->len; i++) {
        SimPair pair = g_array_index(request->query, SimPair, i);
        g_autoptr(GError) error = NULL;
        if (!sim_switch_set(pair.name, pair.value, &error))
            return sim_refuse(request, SIM_BAD_PARAMETER, error->message);
    }
    json_t *values = json_object();
    for (SimSwitchId id = 0; id < SIM_N_SWITCHES; id++)
        add(values, sim_switches[id].name, sim_switch(id));
    sim_reply_json(request, values);
    return SIM_OK;
}
