/* For GCC and Clang: the parts of dense_tiles.h that are the same at any width.
 * They need TARGET, and Words, a vector of uint32. */

TARGET INLINE Words words_at(const int32_t *address)
{
    Words words;
    memcpy(&words, address, sizeof words);
    return words;
}

/* Of the outputs from `lane`, in Q20. */
TARGET INLINE Words lower_outputs(const Layer *layer, int lane, Words whole,
                                  Words upper, uint32_t offset)
{
    return (whole - 256 * upper - offset) * words_at(layer->steps + lane) +
           words_at(layer->biases + lane);
}

TARGET INLINE Words upper_outputs(const Layer *layer, int lane, Words upper)
{
    lane += layer->outputs / 2;
    return upper * words_at(layer->steps + lane) +
           words_at(layer->biases + lane);
}
