#include "mapping/formats/text/carry.h"

#include <string.h>

void lg_carry_into(GByteArray *carried, LgChunk *chunk, LgPool *pool) {
    size_t n_carried = carried->len;
    if (n_carried > LG_CARRY_HEADROOM) {
        char *buffer = lg_pool_take(pool, n_carried + chunk->length);
        chunk->data = memcpy(buffer + n_carried, chunk->data, chunk->length);
        lg_pool_give(chunk->buffer);
        chunk->buffer = buffer;
    }
    chunk->data -= n_carried;
    chunk->length += n_carried;
    if (n_carried)
        memcpy(chunk->data, carried->data, n_carried);
    g_byte_array_set_size(carried, 0);
}
