#include "tools/lakesim/mishap.h"

#include "tools/lakesim/admin.h"
#include "tools/lakesim/routes.h"

static GMutex lock;

static bool suits(const SimRequest *request, SimMishap mishap) {
    const char *length = sim_header(request, "Content-Length");
    return mishap != SIM_CORRUPT || (length && !g_str_equal(length, "0"));
}

static SimMishap aimed(const SimRequest *request) {
    const char *operation = g_quark_to_string(sim_switch(SIM_AIM_OPERATION));
    if (sim_switch(SIM_AIM_COUNT) == 0 ||
        (operation ? !g_str_equal(operation, sim_operation_name(request)) : !request->path))
        return SIM_NO_MISHAP;
    if (sim_switch(SIM_AIM_AFTER) > 0) {
        sim_switches[SIM_AIM_AFTER].value--;
        return SIM_NO_MISHAP;
    }
    sim_switches[SIM_AIM_COUNT].value--;
    return (SimMishap)sim_switch(SIM_AIM_FAULT);
}

/* SplitMix64. The seed switch is its state, so setting that starts the sequence again. */
static uint64_t draw(void) {
    uint64_t bits = (uint64_t)sim_switch(SIM_FAULT_SEED) + 0x9E3779B97F4A7C15;
    sim_switches[SIM_FAULT_SEED].value = (int64_t)bits;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static SimMishap by_chance(const SimRequest *request) {
    if (!request->path || sim_switch(SIM_FAULT_RATE) == 0 ||
        (int64_t)(draw() % SIM_ALWAYS) >= sim_switch(SIM_FAULT_RATE))
        return SIM_NO_MISHAP;
    SimMishap choices[SIM_N_MISHAPS];
    unsigned count = 0;
    for (SimMishap mishap = SIM_THROTTLE; mishap < SIM_N_MISHAPS; mishap++)
        if (sim_switch(SIM_FAULTS) & 1 << mishap && suits(request, mishap))
            choices[count++] = mishap;
    return count ? choices[draw() % count] : SIM_NO_MISHAP;
}

static SimFault throttle(SimRequest *request) {
    g_autofree char *seconds = g_strdup_printf("%d", (int)sim_switch(SIM_RETRY_AFTER));
    sim_reply_header(request, "Retry-After", seconds);
    return sim_settings.onelake ? SIM_TOO_MANY_REQUESTS : SIM_BUSY;
}

SimFault sim_mishap_choose(SimRequest *request) {
    if (sim_is_admin(request) || (sim_switch(SIM_AIM_COUNT) == 0 && sim_switch(SIM_FAULT_RATE) == 0))
        return SIM_OK;
    g_mutex_lock(&lock);
    request->mishap = aimed(request);
    if (!request->mishap)
        request->mishap = by_chance(request);
    g_mutex_unlock(&lock);
    if (request->mishap)
        sim_count_mishap(sim_mishap_names[request->mishap]);
    switch (request->mishap) {
    case SIM_THROTTLE:
        return throttle(request);
    case SIM_ERROR:
        return SIM_INTERNAL;
    case SIM_PARENT_NOT_FOUND:
        return SIM_NO_DESTINATION_PARENT;
    default:
        return SIM_OK;
    }
}

SimFault sim_refusal(SimRequest *request) {
    switch (sim_switch(SIM_REFUSE)) {
    case SIM_REFUSE_ROLE:
        return SIM_NO_ROLE;
    case SIM_REFUSE_FIREWALL:
        return SIM_FIREWALL;
    case SIM_REFUSE_PAUSED:
        return sim_settings.onelake ? SIM_CAPACITY_PAUSED : SIM_ACCOUNT_DISABLED;
    case SIM_REFUSE_WRONG_TENANT:
        return sim_settings.onelake
                   ? SIM_ITEM_ELSEWHERE
                   : sim_refuse(request, SIM_BAD_TOKEN, "Issuer validation failed. Issuer did not match.");
    default:
        return SIM_OK;
    }
}
