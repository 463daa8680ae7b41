/* An Azure Storage account, with or without a hierarchical namespace, or OneLake, as a store. */
#pragma once
#include "connectors/connection.h"

/* Borrows `connection`. Makes no request. */
LgStore *lg_azure_open(const LgConnection *connection);
