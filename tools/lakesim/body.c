#include "tools/lakesim/body.h"

#include "common/units.h"
#include "tools/lakesim/crc64.h"

#include <errno.h>
#include <unistd.h>

#define CRC64_HEADER "x-ms-content-crc64"
#define MEMORY_LIMIT (16 * LG_MIB)

void sim_body_want_md5(SimBody *body) {
    if (body->md5)
        return;
    body->md5 = EVP_MD_CTX_new();
    EVP_DigestInit(body->md5, EVP_md5());
}

static SimFault expect(SimRequest *request, uint64_t limit) {
    SimBody *body = request->body = g_new0(SimBody, 1);
    const char *length = sim_header(request, "Content-Length");
    if (!length || sim_header(request, "Transfer-Encoding"))
        return SIM_MISSING_LENGTH;
    if (!g_ascii_string_to_unsigned(length, 10, 0, limit, &body->extent.length, NULL))
        return SIM_BODY_TOO_LARGE;
    if (sim_header(request, "x-ms-structured-body"))
        return sim_refuse(request, SIM_UNSUPPORTED_HEADER, "x-ms-structured-body");
    if (sim_header(request, "Content-MD5"))
        sim_body_want_md5(body);
    body->wants_crc64 = sim_header(request, CRC64_HEADER) != NULL;
    if (body->md5 && body->wants_crc64)
        return sim_refuse(request, SIM_BAD_HEADER, "Content-MD5 and " CRC64_HEADER " cannot both be sent");
    return SIM_OK;
}

SimFault sim_body_to_memory(SimRequest *request) {
    SimFault fault = expect(request, MEMORY_LIMIT);
    request->body->text = g_string_new(NULL);
    return fault;
}

SimFault sim_body_to_spool(SimRequest *request, SimSpool *spool, uint64_t limit) {
    SimFault fault = expect(request, limit);
    if (fault)
        return fault;
    SimBody *body = request->body;
    body->spool = sim_spool_ref(spool);
    body->extent.fd = spool->fd;
    body->extent.offset = (spool->end += body->extent.length) - body->extent.length;
    body->writing = true;
    spool->writers++;
    return SIM_OK;
}

static void stop_writing(SimBody *body) {
    if (body->writing)
        body->spool->writers--;
    body->writing = false;
}

SimFault sim_body_receive(SimRequest *request, const char *data, size_t length) {
    SimBody *body = request->body;
    if (!body)
        return SIM_BODY_NOT_EMPTY;
    if (body->md5)
        EVP_DigestUpdate(body->md5, data, length);
    if (body->wants_crc64)
        body->crc64 = sim_crc64(body->crc64, data, length);
    if (body->text) {
        g_string_append_len(body->text, data, length);
        return SIM_OK;
    }
    for (const char *end = data + length; data < end;) {
        ssize_t written = pwrite(body->extent.fd, data, end - data, body->extent.offset + body->received);
        if (written < 0)
            return sim_fault_from_errno(errno);
        data += written;
        body->received += written;
    }
    return SIM_OK;
}

SimFault sim_body_settle(SimBody *body, SimSpool *spool, SimExtent *extent) {
    *extent = body->extent;
    SimFault fault = sim_spool_adopt(spool, extent);
    stop_writing(body);
    return fault;
}

static char *crc64_text(uint64_t crc) {
    crc = GUINT64_TO_LE(crc);
    return g_base64_encode((const guchar *)&crc, sizeof crc);
}

static bool agrees(SimRequest *request, const char *header, const char *computed) {
    const char *claimed = sim_header(request, header);
    if (claimed && !g_str_equal(claimed, computed))
        return false;
    sim_reply_header(request, header, computed);
    return true;
}

SimFault sim_body_check(SimRequest *request) {
    SimBody *body = request->body;
    if (!body)
        return SIM_OK;
    if (body->md5) {
        guchar digest[16];
        EVP_DigestFinal(body->md5, digest, NULL);
        body->md5_text = g_base64_encode(digest, sizeof digest);
        if (!agrees(request, "Content-MD5", body->md5_text))
            return SIM_MD5_MISMATCH;
    }
    g_autofree char *crc64 = body->wants_crc64 ? crc64_text(body->crc64) : NULL;
    return !crc64 || agrees(request, CRC64_HEADER, crc64) ? SIM_OK : SIM_CRC64_MISMATCH;
}

SimFault sim_reply_checksum(SimRequest *request, SimExtent extent, bool md5) {
    g_autofree char *bytes = g_malloc(extent.length);
    if (pread(extent.fd, bytes, extent.length, extent.offset) != (ssize_t)extent.length)
        return sim_fault_from_errno(EIO);
    guchar digest[16];
    if (md5)
        EVP_Digest(bytes, extent.length, digest, NULL, EVP_md5(), NULL);
    g_autofree char *text =
        md5 ? g_base64_encode(digest, sizeof digest) : crc64_text(sim_crc64(0, bytes, extent.length));
    sim_reply_header(request, md5 ? "Content-MD5" : CRC64_HEADER, text);
    return SIM_OK;
}

void sim_body_free(SimBody *body) {
    stop_writing(body);
    if (body->text)
        g_string_free(body->text, TRUE);
    g_clear_pointer(&body->spool, sim_spool_unref);
    EVP_MD_CTX_free(body->md5);
    g_free(body->md5_text);
    g_free(body);
}
