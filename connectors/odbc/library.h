/* unixODBC's driver manager, as lg_sql.Fetch() and so on. lg_odbc_connect() loads it. */
#pragma once
#include <sql.h>
#include <sqlext.h>

#include "common/library.h"

/* clang-format off */
#define LG_ODBC_READ_FUNCTIONS(F) \
    F(SQL, BindCol) F(SQL, ColAttribute) F(SQL, DescribeCol) F(SQL, Fetch) F(SQL, GetData) F(SQL, NumResultCols) \
    F(SQL, MoreResults) F(SQL, Prepare) F(SQL, SetPos) F(SQL, SetStmtAttr)

#define LG_ODBC_SESSION_FUNCTIONS(F) \
    F(SQL, AllocHandle) F(SQL, BindParameter) F(SQL, Cancel) F(SQL, Disconnect) F(SQL, DriverConnect) F(SQL, EndTran) \
    F(SQL, ExecDirect) F(SQL, FreeHandle) F(SQL, FreeStmt) F(SQL, GetDiagRec) F(SQL, GetInfo) F(SQL, SetConnectAttr) \
    F(SQL, SetEnvAttr)

#define LG_ODBC_WRITE_FUNCTIONS(F) F(SQL, Execute) F(SQL, RowCount)
/* clang-format on */

#define LG_ODBC_FUNCTIONS(F) LG_ODBC_SESSION_FUNCTIONS(F) LG_ODBC_READ_FUNCTIONS(F) LG_ODBC_WRITE_FUNCTIONS(F)
LG_LIBRARY_DECLARE(lg_sql, LG_ODBC_FUNCTIONS)
