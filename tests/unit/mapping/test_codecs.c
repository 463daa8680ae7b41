#include "mapping/formats/decompress.h"

static void test_round_trip(void) {
    g_autoptr(LgPool) pool = lg_pool_new(1 << 20);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 50000; i++)
        g_string_append_printf(text, "%d,", i % 100);

    for (LgCodec codec = LG_CODEC_NONE; lg_codec_names[codec]; codec++) {
        g_auto(LgBuffer) packed = {pool}, out = {pool};
        lg_codec_compress(codec, text->str, text->len, &packed);
        g_assert_false(lg_codec_expand(codec, packed.data, packed.length, text->len - 1, &out, NULL));
        if (codec != LG_CODEC_NONE)
            g_assert_false(lg_codec_expand(codec, packed.data, packed.length - 3, text->len, &out, NULL));
        lg_buffer_clear(&out);
        g_assert_true(lg_codec_expand(codec, packed.data, packed.length, LG_MAX_BLOCK_BYTES, &out, NULL));
        g_assert_true(lg_codec_expand(codec, packed.data, packed.length, text->len, &out, NULL));
        g_assert_cmpmem(out.data, text->len, text->str, text->len);
        g_assert_cmpmem(out.data + text->len, out.length - text->len, text->str, text->len);
    }
}

static void test_lzo(void) {
    /* Three literals; five bytes from three back, and one literal; the end. */
    char block[] = {20, 'a', 'b', 'c', (char)0x89, 0, 'z', 17, 0, 0};
    g_autoptr(LgPool) pool = lg_pool_new(1 << 20);
    g_auto(LgBuffer) out = {pool};
    g_assert_true(lg_codec_expand(LG_CODEC_LZO, block, sizeof block, 9, &out, NULL));
    g_assert_cmpmem(out.data, out.length, "abcabcabz", 9);
    g_assert_false(lg_codec_expand(LG_CODEC_LZO, block, sizeof block - 1, 9, &out, NULL));
    block[5] = 1; /* Reaches back past the block's start. */
    g_assert_false(lg_codec_expand(LG_CODEC_LZO, block, sizeof block, 9, &out, NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/codecs/round trip, and no more than allowed", test_round_trip);
    g_test_add_func("/codecs/lzo", test_lzo);
    return g_test_run();
}
