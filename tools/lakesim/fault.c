#include "tools/lakesim/fault.h"

#include "common/log.h"

#include <errno.h>

static const struct {
    SimFaultText usual, blob; /* `blob` is set only where that API words it differently. */
} faults[] = {
    [SIM_BAD_URI] = {{400, "InvalidUri", "The request URI is invalid."}},
    [SIM_BAD_NAME] = {{400, "InvalidResourceName", "The specified resource name contains invalid characters."}},
    [SIM_OUT_OF_RANGE] = {{400, "OutOfRangeInput", "One of the request inputs is out of range."}},
    [SIM_BAD_HEADER] = {{400, "InvalidHeaderValue",
                         "The value for one of the HTTP headers is not in the correct format."}},
    [SIM_MISSING_HEADER] = {{400, "MissingRequiredHeader",
                             "An HTTP header that's mandatory for this request is not specified."}},
    [SIM_UNSUPPORTED_HEADER] = {{400, "UnsupportedHeader",
                                 "One of the headers specified in the request is not supported."}},
    [SIM_BAD_PARAMETER] = {{400, "InvalidQueryParameterValue",
                            "Value for one of the query parameters specified in the request URI is invalid."}},
    [SIM_MISSING_PARAMETER] = {{400, "MissingRequiredQueryParameter",
                                "A query parameter that's mandatory for this request is not specified."}},
    [SIM_BAD_VERB] = {{405, "UnsupportedHttpVerb", "The resource doesn't support the specified HTTP verb."}},
    [SIM_BAD_XML] = {{400, "InvalidXmlDocument", "XML specified is not syntactically valid."}},
    [SIM_BAD_METADATA] = {{400, "InvalidPropertyName", "A property name or value is not valid."},
                          {400, "InvalidMetadata", "The metadata specified is invalid."}},
    [SIM_METADATA_TOO_LARGE] = {{400, "MetadataTooLarge", "The size of the metadata exceeds the maximum permitted."}},
    [SIM_BODY_NOT_EMPTY] = {{400, "ContentLengthMustBeZero", "The Content-Length request header must be zero."}},
    [SIM_BODY_TOO_LARGE] = {{413, "RequestBodyTooLarge", "The request body is too large."}},
    [SIM_MISSING_LENGTH] = {{411, "MissingContentLengthHeader", "The Content-Length header was not specified."}},
    [SIM_MD5_MISMATCH] = {{400, "Md5Mismatch", "The MD5 value in the request did not match the server's."}},
    [SIM_CRC64_MISMATCH] = {{400, "Crc64Mismatch", "The CRC64 value in the request did not match the server's."}},
    [SIM_NO_CREDENTIAL] = {{401, "NoAuthenticationInformation", "Server failed to authenticate the request."}},
    [SIM_BAD_TOKEN] = {{401, "InvalidAuthenticationInfo", "Server failed to authenticate the request."}},
    [SIM_SAS_LACKS_RIGHT] = {{403, "AuthorizationPermissionMismatch", "The SAS does not allow this operation."}},
    [SIM_BAD_SIGNATURE] =
        {{403, "AuthenticationFailed",
          "Server failed to authenticate the request. Make sure the value of Authorization header is formed correctly including the signature."}},
    [SIM_NO_FILESYSTEM] = {{404, "FilesystemNotFound", "The specified filesystem does not exist."},
                           {404, "ContainerNotFound", "The specified container does not exist."}},
    [SIM_FILESYSTEM_EXISTS] = {{409, "FilesystemAlreadyExists", "The specified filesystem already exists."},
                               {409, "ContainerAlreadyExists", "The specified container already exists."}},
    [SIM_NO_PATH] = {{404, "PathNotFound", "The specified path does not exist."},
                     {404, "BlobNotFound", "The specified blob does not exist."}},
    [SIM_PATH_EXISTS] = {{409, "PathAlreadyExists", "The specified path already exists."},
                         {409, "BlobAlreadyExists", "The specified blob already exists."}},
    [SIM_PATH_CONFLICT] =
        {{409, "PathConflict",
          "The specified path, or an element of the path, exists and its resource type is invalid for this operation."}},
    [SIM_NOT_EMPTY] = {{409, "DirectoryNotEmpty", "The directory is not empty."},
                       {409, "DirectoryIsNotEmpty", "This operation is not permitted on a non-empty directory."}},
    [SIM_CONDITION_NOT_MET] = {{412, "ConditionNotMet",
                                "The condition specified using HTTP conditional header(s) is not met."}},
    [SIM_NOT_MODIFIED] = {{304, "ConditionNotMet", ""}},
    [SIM_BAD_RANGE] = {{416, "InvalidRange", "The range specified is invalid for the current size of the resource."}},
    [SIM_BAD_SOURCE_URI] = {{400, "InvalidSourceUri", "The source URI is invalid."},
                            {400, "CannotVerifyCopySource", "The source is not a blob of this account."}},
    [SIM_NO_SOURCE] = {{404, "SourcePathNotFound", "The source path for a rename operation does not exist."},
                       {404, "CannotVerifyCopySource", "The specified blob does not exist."}},
    [SIM_SOURCE_CONDITION_NOT_MET] = {{412, "SourceConditionNotMet",
                                       "The source condition specified using HTTP conditional header(s) is not met."}},
    [SIM_NO_DESTINATION_PARENT] = {{404, "RenameDestinationParentPathNotFound",
                                    "The parent directory of the destination path does not exist."}},
    [SIM_RENAME_INTO_ITSELF] = {{409, "InvalidRenameSourcePath", "The destination is the source, or lies inside it."}},
    [SIM_RENAME_KINDS_DIFFER] = {{409, "InvalidSourceOrDestinationResourceType",
                                  "The source and destination resource type must be identical."}},
    [SIM_BAD_BLOCK] = {{400, "InvalidBlobOrBlock", "The specified blob or block content is invalid."}},
    [SIM_BAD_BLOCK_LIST] = {{400, "InvalidBlockList", "The specified block list is invalid."}},
    [SIM_BLOCK_LIST_TOO_LONG] = {{400, "BlockListTooLong", "The block list may not contain more than 50,000 blocks."}},
    [SIM_TOO_MANY_BLOCKS] = {{409, "BlockCountExceedsLimit", "The uncommitted block count cannot exceed 100,000."}},
    [SIM_BAD_FLUSH_POSITION] =
        {{400, "InvalidFlushPosition",
          "The uploaded data is not contiguous, or the position is not the length of the file after appending it."}},
    [SIM_APPEND_TO_BLOB] =
        {{409, "InvalidAppendOperation",
          "The resource was created or modified by the Blob API and cannot be appended to by the Data Lake API."}},
    [SIM_FLUSH_OF_BLOB] =
        {{409, "InvalidFlushOperation",
          "The resource was created or modified by the Blob API and cannot be written to by the Data Lake API."}},
    [SIM_BLOCKS_ON_DFS_FILE] = {{409, "BlobOperationNotSupported", "Blob operation is not supported."}},
    [SIM_NO_ITEM] = {{404, "ArtifactNotFound", "The artifact is not found in the workspace."}},
    [SIM_MIXED_NAME_AND_GUID] = {{400, "FriendlyNameSupportDisabled",
                                  "The workspace and the item must both be GUIDs or both be names."}},
    [SIM_MANAGED_PATH] = {{400, "OperationNotAllowedOnThePath", "The call is not allowed on this path."}},
    [SIM_CAPACITY_PAUSED] = {{404, "CapacityNotActive", "The capacity is not active."}},
    [SIM_ITEM_ELSEWHERE] = {{404, "TargetItemNotInWorkspace", "The target item is not in the workspace."}},
    [SIM_NO_ROLE] = {{403, "AuthorizationPermissionMismatch",
                      "This request is not authorized to perform this operation using this permission."}},
    [SIM_FIREWALL] = {{403, "AuthorizationFailure", "This request is not authorized to perform this operation."}},
    [SIM_ACCOUNT_DISABLED] = {{403, "AccountIsDisabled", "The specified account is disabled."}},
    [SIM_NO_NAMESPACE] = {{400, "HierarchicalNamespaceNotEnabled",
                           "This operation is only supported on a hierarchical namespace account."}},
    [SIM_BUSY] = {{503, "ServerBusy", "The server is busy."}},
    [SIM_TOO_MANY_REQUESTS] = {{429, "TooManyRequests", "The request was throttled."}},
    [SIM_INTERNAL] = {{500, "InternalError", "The server encountered an internal error. Please retry the request."}},
};

SimFaultText sim_fault_text(SimFault fault, SimApi api) {
    return api == SIM_BLOB && faults[fault].blob.code ? faults[fault].blob : faults[fault].usual;
}

SimFault sim_fault_from_errno(int number) {
    switch (number) {
    case ENOENT:
        return SIM_NO_PATH;
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
        return SIM_PATH_CONFLICT;
    case ENOTEMPTY:
        return SIM_NOT_EMPTY;
    case ENAMETOOLONG:
        return SIM_OUT_OF_RANGE;
    default:
        lg_log(LG_LOG_ERROR, "the backing folder failed: %s", g_strerror(number));
        return SIM_INTERNAL;
    }
}
