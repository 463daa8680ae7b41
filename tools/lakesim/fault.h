/* The ways in which the service refuses a request. Most have one code in the DFS API and another in the Blob API. */
#pragma once

typedef enum { SIM_DFS, SIM_BLOB, SIM_BOTH } SimApi;

/* clang-format off */
typedef enum {
    SIM_OK,
    /* The request's form */
    SIM_BAD_URI, SIM_BAD_NAME, SIM_OUT_OF_RANGE, SIM_BAD_HEADER, SIM_MISSING_HEADER, SIM_UNSUPPORTED_HEADER,
    SIM_BAD_PARAMETER, SIM_MISSING_PARAMETER, SIM_BAD_VERB, SIM_BAD_XML, SIM_BAD_METADATA, SIM_METADATA_TOO_LARGE,
    SIM_BODY_NOT_EMPTY, SIM_BODY_TOO_LARGE, SIM_MISSING_LENGTH, SIM_MD5_MISMATCH, SIM_CRC64_MISMATCH,
    /* Who asks */
    SIM_NO_CREDENTIAL, SIM_BAD_TOKEN, SIM_BAD_SIGNATURE, SIM_SAS_LACKS_RIGHT,
    /* What is there */
    SIM_NO_FILESYSTEM, SIM_FILESYSTEM_EXISTS, SIM_NO_PATH, SIM_PATH_EXISTS, SIM_PATH_CONFLICT, SIM_NOT_EMPTY,
    SIM_CONDITION_NOT_MET, SIM_NOT_MODIFIED, SIM_BAD_RANGE,
    /* Renames and copies */
    SIM_BAD_SOURCE_URI, SIM_NO_SOURCE, SIM_SOURCE_CONDITION_NOT_MET, SIM_NO_DESTINATION_PARENT, SIM_RENAME_INTO_ITSELF,
    SIM_RENAME_KINDS_DIFFER,
    /* Blocks and appends */
    SIM_BAD_BLOCK, SIM_BAD_BLOCK_LIST, SIM_BLOCK_LIST_TOO_LONG, SIM_TOO_MANY_BLOCKS, SIM_BAD_FLUSH_POSITION,
    SIM_APPEND_TO_BLOB, SIM_FLUSH_OF_BLOB, SIM_BLOCKS_ON_DFS_FILE,
    /* OneLake */
    SIM_NO_ITEM, SIM_MIXED_NAME_AND_GUID, SIM_MANAGED_PATH,
    SIM_CAPACITY_PAUSED, SIM_ITEM_ELSEWHERE,
    /* The service's own state */
    SIM_NO_NAMESPACE,
    SIM_NO_ROLE, SIM_FIREWALL, SIM_ACCOUNT_DISABLED, SIM_BUSY, SIM_TOO_MANY_REQUESTS, SIM_INTERNAL,
} SimFault;
/* clang-format on */

typedef struct {
    unsigned status;
    const char *code, *message;
} SimFaultText;

SimFaultText sim_fault_text(SimFault fault, SimApi api);

/* The fault for a failed call on the backing folder. Logs those that are not the client's doing. */
SimFault sim_fault_from_errno(int number);
