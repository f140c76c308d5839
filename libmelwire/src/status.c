/* What each status says to a person. */
#include "common.h"

const char *mlw_status_text(int status)
{
    switch (status) {
    case MLW_OK:
        return "there is no error";
    case MLW_ERROR_ARGUMENT:
        return "an argument is missing or out of range, or the call is out of "
               "order; see melwire.h";
    case MLW_ERROR_MEMORY:
        return "the memory is missing or too small; give as much as the size "
               "function asks for";
    case MLW_ERROR_SAMPLE_RATE:
        return "the sample rate is not supported; give 8 to 192 kHz, or up to "
               "500 kHz at the full band";
    case MLW_ERROR_CHANNELS:
        return "the number of channels is not supported; give 1 to 8";
    case MLW_ERROR_PACKET_LENGTH:
        return "the packet length is not supported; give a multiple of 20 ms "
               "up to 1000, or 10 ms for raw packets";
    case MLW_ERROR_BITRATE:
        return "the bitrate is out of range; give 2 to 256 kbps a channel, and "
               "more for redundancy, 10 ms packets or the full band";
    case MLW_ERROR_QUALITY:
        return "the quality is out of range, or comes with a bitrate; give 0 "
               "to 10 alone";
    case MLW_ERROR_MAX_BYTES:
        return "max_bytes leaves too little for sound; raise it, or lower the "
               "packet length or the redundancy";
    case MLW_ERROR_REDUNDANCY:
        return "the redundancy is out of range; give 0 to 8, and do not raise "
               "it in packets of over 256 frames and channels";
    case MLW_ERROR_DTX:
        return "dtx cannot go with cbr, or with packets of over 256 frames and "
               "channels; leave it out";
    case MLW_ERROR_MODEL_DATA:
        return "the model is missing or damaged; give a bundled one, or a file "
               "from `melwire models export`";
    case MLW_ERROR_WRONG_MODEL:
        return "the stream needs another model; give the one that it was "
               "encoded with";
    case MLW_ERROR_ENGINE:
        return "a network failed or was interrupted; start the stream again";
    case MLW_ERROR_PAYLOAD:
        return "a packet holds an impossible value; it is damaged or from "
               "another model";
    case MLW_ERROR_CONFIG:
        return "the config is not that of a packet encoder of this Melwire; "
               "give that, or upgrade";
    case MLW_ERROR_NOT_MLW:
        return "this is not a .mlw stream, since it has no whole header or "
               "sync interval; give a file that Melwire encoded";
    case MLW_ERROR_VERSION:
        return "the stream is of a format version that this Melwire cannot "
               "read; upgrade Melwire";
    case MLW_ERROR_LIMITS:
        return "the stream is beyond the format's limits; its writer is "
               "faulty, or needs a newer Melwire";
    case MLW_ERROR_TAGS:
        return "the tags are not valid; they must be UTF-8 texts with "
               "different names, in at most 1 MiB";
    case MLW_ERROR_FALSE_MARKERS:
        return "the stream is full of false sync markers, and is beyond "
               "repair; get another copy";
    case MLW_ERROR_ENDED:
        return "the stream has ended; set up a new encoder for more audio";
    case MLW_ERROR_POSITION:
        return "the position is past the end; give one from 0 to the length";
    case MLW_ERROR_IO:
        return "the file could not be read or written; check its disk or its "
               "connection";
    case MLW_ERROR_WAIT:
        return "more of the file is needed; call again when it has come";
    default:
        return status > 0 ? "there is no error"
                          : "the status is unknown to this Melwire";
    }
}
