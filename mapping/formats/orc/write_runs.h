/* Appending runs, chunks and messages. Runs from several calls may follow one another in a stream. */
#pragma once
#include "mapping/formats/orc/format.h"

void lg_orc_write_bytes(LgBuffer *out, const uint8_t *bytes, size_t count);

/* A whole stream of bits, given one to a byte and followed by padding. Overwrites them. */
void lg_orc_write_bits(LgBuffer *out, uint8_t *bits, size_t count);

/* In version 2 of the encoding. */
void lg_orc_write_integers(LgBuffer *out, bool is_signed, const int64_t *values, size_t count);

/* Appends a whole stream or packed message as the file stores it. Gives the length added. */
size_t lg_orc_write_chunks(LgBuffer *out, LgCodec codec, const LgBuffer *content);

void lg_orc_pack(LgBuffer *out, const ProtobufCMessage *message);

/* Appends a List with one item. Lists end to end make one List. */
void lg_orc_pack_item(LgBuffer *out, const LgBuffer *item);
