/* A request's body, hashed as it streams to a spool or into memory. */
#pragma once
#include "tools/lakesim/request.h"

#include <openssl/evp.h>

struct SimBody {
    GString *text;   /* Either this holds the bytes, */
    SimSpool *spool; /* or this does, at `extent`. */
    SimExtent extent;
    uint64_t received;
    EVP_MD_CTX *md5;
    char *md5_text; /* Once checked, if it was computed. */
    bool wants_crc64, writing;
    uint64_t crc64;
};

/* Each is called before the body arrives. A request for which neither is called must have none. */
SimFault sim_body_to_memory(SimRequest *request);
SimFault sim_body_to_spool(SimRequest *request, SimSpool *spool, uint64_t limit);

/* Computes the MD5 even though the client sent none. */
void sim_body_want_md5(SimBody *body);

SimFault sim_body_receive(SimRequest *request, const char *data, size_t length);

/* Compares the whole body with the client's checksums, and echoes them. */
SimFault sim_body_check(SimRequest *request);

/* Gives the place of the whole body in `spool`, which a commit may then rearrange. Call with the store locked. */
SimFault sim_body_settle(SimBody *body, SimSpool *spool, SimExtent *extent);

/* Adds the header for the MD5 or the CRC64 of a run of a file. */
SimFault sim_reply_checksum(SimRequest *request, SimExtent extent, bool md5);

void sim_body_free(SimBody *body);
