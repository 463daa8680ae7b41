/* The quick ways to read text agree with the C library and GLib. */
#include "common/pool.h"
#include "mapping/formats/text/plain_number.h"
#include "mapping/text/utf8.h"

static void append_from(GString *text, GRand *random, const char *choices, int count) {
    while (count--)
        g_string_append_c(text, choices[g_rand_int_range(random, 0, (int)strlen(choices))]);
}

static void make_number(GString *text, GRand *random) {
    g_string_assign(text, g_rand_boolean(random) ? "-" : "");
    append_from(text, random, "00123456789", g_rand_boolean(random) ? 1 : g_rand_int_range(random, 1, 20));
    if (g_rand_int_range(random, 0, 4)) {
        g_string_append_c(text, '.');
        append_from(text, random, "0", g_rand_boolean(random) ? 0 : g_rand_int_range(random, 0, 20));
        append_from(text, random, "0123456789", g_rand_int_range(random, 1, 19));
    }
    int most = g_rand_boolean(random) ? 30 : 285;
    if (g_rand_boolean(random))
        g_string_append_printf(text, "e%+03d", g_rand_int_range(random, -most, most));
}

static void test_doubles_round_as_strtod_does(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned n_quick = 0;
    for (int i = 0; i < 1000000; i++) {
        make_number(text, random);
        LgView cell = {.length = text->len};
        double expected = g_ascii_strtod(text->str, NULL), value;
        append_from(text, random, "0123456789.e-", 8);
        cell.data = g_string_set_size(text, text->len + LG_PADDING)->str;
        if (lg_parse_double(cell.data, cell.length, &value))
            g_assert_cmpmem(&value, sizeof value, &expected, sizeof expected);
        LgPlainNumber number;
        if (lg_plain_cell(cell, '.', &number) && lg_plain_to_double(&number, &value)) {
            g_assert_cmpmem(&value, sizeof value, &expected, sizeof expected);
            n_quick++;
        }
    }
    g_assert_cmpuint(n_quick, >, 200000);
}

static void test_a_plain_number_has_only_the_plain_form(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GRegex) form = g_regex_new("^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+][0-9]{2})?$", 0, 0, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 300000; i++) {
        append_from(g_string_truncate(text, 0), random, "0001199..--+eE :/", g_rand_int_range(random, 0, 9));
        char padded[16 + LG_PADDING] = {0};
        g_strlcpy(padded, text->str, sizeof padded);
        LgPlainNumber number;
        g_assert_cmpint(lg_plain_cell((LgView){padded, text->len}, '.', &number), ==,
                        g_regex_match(form, text->str, 0, NULL));
    }
}

static void test_the_first_byte_that_is_not_utf8_is_found(void) {
    static const gunichar edges[] = {'a', 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 100000; i++) {
        g_string_truncate(text, 0);
        for (size_t length = g_rand_int_range(random, 250, 600); text->len < length;)
            g_string_append_unichar(text, edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))]);
        text->str[g_rand_int_range(random, 0, i % 8 ? (int)text->len : 8)] = (char)g_rand_int_range(random, 0x70, 256);
        size_t length = text->len - g_rand_int_range(random, 0, 3);
        const char *end, *expected = g_utf8_validate_len(text->str, length, &end) ? NULL : end;
        g_assert_true(lg_utf8_find_invalid(text->str, length) == expected);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/doubles-round-as-strtod-does", test_doubles_round_as_strtod_does);
    g_test_add_func("/text/a-plain-number-has-only-the-plain-form", test_a_plain_number_has_only_the_plain_form);
    g_test_add_func("/text/the-first-byte-that-is-not-utf8-is-found", test_the_first_byte_that_is_not_utf8_is_found);
    return g_test_run();
}
