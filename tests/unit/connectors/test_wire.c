/* Signatures and checksums, against values from outside this project. */
#include <jansson.h>

#include "connectors/auth/shared_key.h"
#include "connectors/azure/checksum.h"
#include "connectors/store.h"

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void check_vector(const json_t *all, const json_t *vector) {
    g_autoptr(GPtrArray) headers = lg_headers_new();
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(vector, "headers"), name, value) {
        lg_headers_add(headers, name, "%s", json_string_value(value));
    }
    const char *length = lg_headers_get(headers, "Content-Length");
    size_t size = length ? g_ascii_strtoull(length, NULL, 10) : 0;
    g_autoptr(GPtrArray) body = lg_content_new(g_bytes_new_take(g_malloc0(size), size));
    LgHttpRequest request = {text_of(vector, "method"), text_of(vector, "url"), headers, body};

    g_autofree char *text = lg_shared_key_text(text_of(all, "account"), &request);
    g_assert_cmpstr(text, ==, text_of(vector, "string_to_sign"));
    g_autofree char *header = lg_shared_key_sign(text_of(all, "account"), text_of(all, "key_base64"), &request, NULL);
    g_assert_cmpstr(header, ==, text_of(vector, "authorization"));
}

static void signer_matches_the_sdk(void) {
    g_autofree char *path = g_build_filename(g_getenv("LAKEGATE_SHARED"), "reference/sharedkey-vectors.json", NULL);
    json_auto_t *all = path && *path ? json_load_file(path, 0, NULL) : NULL;
    if (!all) {
        g_test_skip("the public test files are not beside the project");
        return;
    }
    const json_t *vectors = json_object_get(all, "vectors");
    g_assert_cmpuint(json_array_size(vectors), >, 0);
    for (size_t i = 0; i < json_array_size(vectors); i++)
        check_vector(all, json_array_get(vectors, i));
}

static void crc64_has_the_published_check_value(void) {
    g_assert_cmphex(lg_crc64(0, "123456789", 9), ==, 0xAE8B14860A799888);
}

static void crc64_is_the_same_however_the_bytes_are_cut(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint8 bytes[1000];
    uint64_t bytewise = 0;
    for (size_t length = 1; length <= sizeof bytes; length++) {
        bytes[length - 1] = g_rand_int(random);
        bytewise = lg_crc64(bytewise, &bytes[length - 1], 1);
        size_t cut = g_rand_int_range(random, 0, (int)length);
        g_assert_cmphex(lg_crc64(lg_crc64(0, bytes, cut), bytes + cut, length - cut), ==, bytewise);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/signer-matches-the-sdk", signer_matches_the_sdk);
    g_test_add_func("/crc64-has-the-published-check-value", crc64_has_the_published_check_value);
    g_test_add_func("/crc64-is-the-same-however-the-bytes-are-cut", crc64_is_the_same_however_the_bytes_are_cut);
    return g_test_run();
}
