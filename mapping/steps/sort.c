#include "mapping/steps/kinds.h"
#include "mapping/steps/sorting.h"

static void add(const LgSorting *sorting, LgContext *context, LgBatch *batch, LgRunMaker *maker) {
    const LgView *keys = lg_keys_encode(context, batch, (const LgKeyField *)sorting->keys->data, sorting->keys->len);
    const LgView *rows = lg_batch_pack(sorting->layout, context, batch);
    for (size_t row = 0; row < batch->n_rows; row++)
        lg_record_append(lg_run_maker_room(maker, (size_t)keys[row].length + rows[row].length), keys[row], rows[row]);
}

static gboolean next_slice(LgReader *reader, LgSlice **slice, GError **error) {
    return lg_sorter_next_slice(lg_sorting_of_reader(reader)->sorter, slice, error);
}

static gboolean next_batch(const LgReader *reader, LgSlice *slice, LgContext *context, LgBatch *batch) {
    const LgRecord *const *records;
    size_t count = lg_sorted_slice_next(slice, &records);
    *batch = lg_sorting_unpack(lg_sorting_of_reader(reader), context, records, count);
    return count > 0;
}

LgStep *lg_sort_plan(const LgStepRequest *request, GError **error) {
    static const LgSortingOps ops = {
        add, .reading = {.next_slice = next_slice, .next_batch = next_batch, .free_slice = lg_sorted_slice_free}};
    LgSorting *sorting = lg_sorting_new(sizeof *sorting, &ops, request);
    if (lg_sorting_add_keys(sorting, request->body, "sort", true, error))
        return &sorting->step;
    lg_sorting_free(&sorting->step);
    return NULL;
}
