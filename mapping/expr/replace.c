/* REPLACECHR and REPLACESTR, which are one search: for any of some texts, from left to right. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/texts.h"

typedef struct {
    GArray *sought; /* LgView, none empty. */
    bool is_blind;
    bool may_start[256]; /* By a match's first byte. */
} Search;

static gunichar folded(const char *at) {
    return *at & 0x80 ? g_unichar_tolower(g_unichar_toupper(g_utf8_get_char(at))) : (gunichar)g_ascii_tolower(*at);
}

static void seek(Search *search, LgView sought) {
    if (!sought.length)
        return;
    g_array_append_val(search->sought, sought);
    search->may_start[(unsigned char)*sought.data] = true;
    gunichar first = folded(sought.data);
    if (search->is_blind && first < 0x80)
        search->may_start[first] = search->may_start[(unsigned char)g_ascii_toupper((char)first)] = true;
}

static void prepare(Search *search, const LgCall *call, size_t row) {
    const LgColumn *flag = &call->args[0];
    search->is_blind = !lg_column_is_valid(flag, lg_entry(flag, row)) || !lg_int_at(flag, row);
    g_array_set_size(search->sought, 0);
    memset(search->may_start, false, 0xc0);
    memset(search->may_start + 0xc0, search->is_blind, 0x40); /* Another case may start with any leading byte. */
    for (size_t arg = 2; arg + 1 < call->expr->n_args; arg++) {
        LgView text = lg_view_or_empty(&call->args[arg], row);
        if (call->expr->setting == LG_WHOLE_TEXTS)
            seek(search, text);
        else
            for (size_t i = 0; i < text.length; i += lg_character_length(text.data + i))
                seek(search, (LgView){text.data + i, lg_character_length(text.data + i)});
    }
}

/* The bytes at the start of `text` that equal `sought`, case aside; or 0. */
static size_t match_blind(LgView text, LgView sought) {
    size_t length = 0;
    for (size_t i = 0; i < sought.length; i += lg_character_length(sought.data + i)) {
        if (length == text.length || folded(text.data + length) != folded(sought.data + i))
            return 0;
        length += lg_character_length(text.data + length);
    }
    return length;
}

static size_t match(const Search *search, LgView text) {
    for (guint i = 0; i < search->sought->len; i++) {
        LgView sought = g_array_index(search->sought, LgView, i);
        size_t length =
            search->is_blind
                ? match_blind(text, sought)
                : sought.length * lg_view_equal((LgView){text.data, MIN(text.length, sought.length)}, sought);
        if (length)
            return length;
    }
    return 0;
}

static void replace(LgTexts *texts, const Search *search, LgView text, LgView with) {
    size_t copied = 0;
    for (size_t i = 0, length; i < text.length;) {
        if (!search->may_start[(unsigned char)text.data[i]] || !(length = match(search, lg_view_after(text, i)))) {
            i++;
            continue;
        }
        lg_texts_add(texts, (LgView){text.data + copied, i - copied});
        lg_texts_add(texts, with);
        copied = i += length;
    }
    lg_texts_add(texts, lg_view_after(text, copied));
}

void lg_replace(LgCall *call) {
    size_t last = call->expr->n_args - 1;
    bool varies = call->args[0].form != LG_CONSTANT, is_ready = false;
    for (size_t arg = 2; arg < last; arg++)
        varies |= call->args[arg].form != LG_CONSTANT;

    g_autoptr(GArray) sought = g_array_new(FALSE, FALSE, sizeof(LgView));
    Search search = {sought};
    LgTexts texts = {call};
    lg_rows_remove_nulls(&call->rows, &call->args[1], call->n_rows);
    LG_EACH_ROW (row, call->rows) {
        if (varies || !is_ready)
            prepare(&search, call, row);
        is_ready = true;
        LgView with = lg_view_or_empty(&call->args[last], row);
        if (call->expr->setting == LG_CHARACTERS && with.length)
            with.length = lg_character_length(with.data);
        replace(&texts, &search, lg_view_at(&call->args[1], row), with);
        lg_texts_end_row(&texts, row);
    }
}
