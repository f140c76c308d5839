/* In place of libmelwire's crc.c, since no mutation would pass a true checksum.
 */
#include "container.h"

uint32_t mlw_crc(uint32_t crc, const uint8_t *bytes, size_t size)
{
    return (void)crc, (void)bytes, (void)size, 0;
}
