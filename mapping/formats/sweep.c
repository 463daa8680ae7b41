#include "mapping/formats/sweep.h"

gboolean lg_sweep_run(LgSweep *sweep, unsigned n_threads, GError **error) {
    g_mutex_init(&sweep->lock);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len + 1 < n_threads)
        g_ptr_array_add(threads, g_thread_new("sweep", sweep->work, sweep));
    sweep->work(sweep);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    g_mutex_clear(&sweep->lock);
    if (!sweep->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&sweep->error));
    return FALSE;
}

LgSlice *lg_sweep_take_turn(LgSweep *sweep, GError *failure) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweep->lock);
    LgSlice *slice = NULL;
    if (sweep->error)
        g_clear_error(&failure);
    else if (failure)
        sweep->error = failure;
    else if (lg_check_cancel(sweep->cancel, &sweep->error))
        sweep->split(sweep, &slice, &sweep->error);
    return slice;
}
