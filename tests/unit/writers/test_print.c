/* The printers, against glibc, on seeded random values and on the edges. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "mapping/text/print.h"

enum { N_TRIES = 100000 };

static char text[LG_PRINT_MAX];
static GRand *dice;

static const char *ended(size_t length) {
    g_assert(length < LG_PRINT_MAX);
    text[length] = 0;
    return text;
}

static uint64_t random_bits(void) {
    uint64_t high = g_rand_int(dice);
    return high << 32 | g_rand_int(dice);
}

/* The significant digits alone. */
static char *digits_of(const char *number) {
    GString *digits = g_string_new(NULL);
    for (; *number && *number != 'e'; number++)
        if (g_ascii_isdigit(*number) && (digits->len || *number != '0'))
            g_string_append_c(digits, *number);
    while (digits->len && digits->str[digits->len - 1] == '0')
        g_string_truncate(digits, digits->len - 1);
    return g_string_free(digits, FALSE);
}

static double read_real(const char *number, bool single) {
    return single ? strtof(number, NULL) : strtod(number, NULL);
}

static void check_real(double value, bool single) {
    if (!isfinite(value) || value == 0)
        return;
    ended(single ? lg_print_float((float)value, text) : lg_print_double(value, text));
    g_assert_cmpfloat(read_real(text, single), ==, value);

    g_autofree char *digits = digits_of(text);
    int n_digits = (int)strlen(digits);
    g_autofree char *shorter = g_strdup_printf("%.*e", MAX(n_digits - 2, 0), value);
    g_assert_true(n_digits == 1 || read_real(shorter, single) != value);
    g_autofree char *nearest = g_strdup_printf("%.*e", n_digits - 1, value), *nearest_digits = digits_of(nearest);
    if (read_real(nearest, single) == value)
        g_assert_cmpstr(digits, ==, nearest_digits);
}

static void check_both_widths(double value) {
    check_real(value, false);
    if (fabs(value) < G_MAXFLOAT)
        check_real((float)value, true);
}

static void reals_get_the_fewest_and_nearest_digits(void) {
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double power = ldexp(1, exponent);
        check_both_widths(power);
        check_both_widths(nextafter(power, 0));
        check_both_widths(nextafter(power, INFINITY));
    }
    for (int i = 0; i < N_TRIES; i++) {
        double significand = (double)((int64_t)random_bits() >> 10);
        check_both_widths(ldexp(significand, g_rand_int_range(dice, -190, 90)));
        double few_digits = g_rand_int_range(dice, 1, 1000000);
        check_both_widths(few_digits * pow(10, g_rand_int_range(dice, -20, 30)));
    }
}

static void reals_are_spelt_as_the_header_says(void) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{3, "3"},
                 {0.1, "0.1"},
                 {1e-5, "0.00001"},
                 {1e-6, "1e-06"},
                 {1e15, "1000000000000000"},
                 {1.5e16, "1.5e+16"},
                 {-0.0, "-0"},
                 {5e-324, "5e-324"},
                 {NAN, "NaN"},
                 {-INFINITY, "-Infinity"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(ended(lg_print_double(cases[i].value, text)), ==, cases[i].text);
}

static void many_doubles_print_as_each_does(void) {
    enum { COUNT = 1001 };
    static char all[COUNT * LG_PRINT_MAX];
    double values[COUNT] = {0, -0.0, NAN, INFINITY, -INFINITY, 5e-324, 1, 1e300};
    LgView texts[COUNT];
    for (int i = 8; i < COUNT; i++)
        values[i] =
            ldexp((double)((int64_t)random_bits() >> g_rand_int_range(dice, 10, 60)), g_rand_int_range(dice, -90, 9));
    lg_print_doubles(values, COUNT, all, texts);
    for (int i = 0; i < COUNT; i++) {
        size_t length = lg_print_double(values[i], text);
        g_assert_cmpmem(texts[i].data, texts[i].length, text, length);
    }
}

static void decimals_keep_every_digit(void) {
    for (int i = 0; i < N_TRIES; i++) {
        int n_digits = g_rand_int_range(dice, 1, LG_MAX_PRECISION + 1);
        int scale = g_rand_int_range(dice, 0, LG_MAX_PRECISION + 1), sign = g_rand_boolean(dice) ? -1 : 1;
        g_autoptr(GString) expected = g_string_new(sign < 0 ? "-" : "");
        LgInt128 value = 0;
        for (int place = MAX(n_digits, scale + 1); place > 0; place--) {
            int digit = place > n_digits ? 0 : g_rand_int_range(dice, place == n_digits, 10);
            g_string_append_printf(expected, "%s%d", place == scale ? "." : "", digit);
            value = value * 10 + sign * digit;
        }
        g_assert_cmpstr(ended(lg_print_decimal128(value, scale, text)), ==, expected->str);
    }
    g_assert_cmpstr(ended(lg_print_decimal64(0, 2, text)), ==, "0.00");
    g_assert_cmpstr(ended(lg_print_int64(INT64_MIN, text)), ==, "-9223372036854775808");
}

static void timestamps_agree_with_the_c_library(void) {
    for (int i = 0; i < N_TRIES; i++) {
        time_t seconds = (int64_t)random_bits() >> g_rand_int_range(dice, 20, 40);
        struct tm parts;
        gmtime_r(&seconds, &parts);
        int year = parts.tm_year + 1900;
        g_autofree char *expected =
            g_strdup_printf("%s%04d-%02d-%02dT%02d:%02d:%02dZ",
                            year < 0      ? "-"
                            : year > 9999 ? "+"
                                          : "",
                            abs(year), parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
        g_assert_cmpstr(ended(lg_print_timestamp(seconds * G_USEC_PER_SEC, text)), ==, expected);
    }
    g_assert_cmpstr(ended(lg_print_timestamp(-1, text)), ==, "1969-12-31T23:59:59.999999Z");
    g_assert_cmpstr(ended(lg_print_timestamp(INT64_MIN, text)), ==, "-290308-12-21T19:59:05.224192Z");
    g_assert_cmpstr(ended(lg_print_time(250000, text)), ==, "00:00:00.250");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GRand) seeded = g_rand_new_with_seed(1);
    dice = seeded;
    g_test_add_func("/print/many-doubles-print-as-each-does", many_doubles_print_as_each_does);
    g_test_add_func("/print/reals-get-the-fewest-and-nearest-digits", reals_get_the_fewest_and_nearest_digits);
    g_test_add_func("/print/reals-are-spelt-as-the-header-says", reals_are_spelt_as_the_header_says);
    g_test_add_func("/print/decimals-keep-every-digit", decimals_keep_every_digit);
    g_test_add_func("/print/timestamps-agree-with-the-c-library", timestamps_agree_with_the_c_library);
    return g_test_run();
}
