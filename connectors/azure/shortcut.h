/* Inside the Azure connector: the guard on OneLake's shortcuts. One looks like a folder, but what is deleted in it is
 * deleted at its target. A check that gets no answer fails. */
#pragma once
#include "connectors/azure/lake.h"

/* Fails if `object` is a shortcut or lies below one, unless lakegate itself put it there under a temporary name. */
gboolean lg_shortcuts_check_removal(LgLake *lake, const LgObject *object, GCancellable *cancel, GError **error);

/* The same for `from`. Also fails if `to` is a shortcut or, with LG_ERROR_CROSS_DEVICE, lies below one. */
gboolean lg_shortcuts_check_move(LgLake *lake, const LgObject *from, const char *to, GCancellable *cancel,
                                 GError **error);

/* Call after a folder has moved, which may have brought shortcuts to names that had none. */
void lg_shortcuts_forget(LgLake *lake);
