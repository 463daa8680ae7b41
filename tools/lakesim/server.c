#include "tools/lakesim/server.h"

#include "common/units.h"
#include "tools/lakesim/admin.h"
#include "tools/lakesim/body.h"
#include "tools/lakesim/routes.h"

#include <microhttpd.h>
#include <poll.h>
#include <unistd.h>

/* Half of it is the buffer that uploads pass through; all of it is zeroed after each request. */
#define CONNECTION_MEMORY (256 * LG_KIB)
#define MOST_CONNECTIONS 4096U
#define SEND_BLOCK (128 * LG_KIB)
#define UPLOAD_BURST (8 * G_TIME_SPAN_MILLISECOND) /* Waking more often costs more than decrypting. */
#define CHEAPEST_CIPHER "NORMAL:-CIPHER-ALL:+AES-128-GCM"

typedef struct {
    SimRequest *request;
    int socket;
    int64_t began;
    uint64_t received;
} Exchange;

/* The only place where libmicrohttpd shows the target undecoded, which is how Shared Key signs it. */
static void *open_exchange(void *api, const char *target, struct MHD_Connection *connection) {
    Exchange *exchange = g_new0(Exchange, 1);
    exchange->request = sim_request_new(target);
    exchange->request->api = GPOINTER_TO_INT(api);
    exchange->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->began = g_get_monotonic_time();
    return exchange;
}

static void close_exchange(void *unused, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode why) {
    g_autofree Exchange *exchange = g_steal_pointer(state);
    if (exchange)
        sim_request_free(exchange->request);
}

static enum MHD_Result take_header(void *headers, enum MHD_ValueKind kind, const char *name, const char *value) {
    g_autofree char *text = g_utf8_make_valid(value ? value : "", -1);
    sim_pairs_add(headers, name, g_strstrip(text));
    return MHD_YES;
}

static void pace_upload(const Exchange *exchange, GTimeSpan shortest_sleep) {
    int64_t bandwidth = sim_switch(SIM_BANDWIDTH);
    if (bandwidth <= 0)
        return;
    int64_t early = exchange->began + (int64_t)(1e6 * exchange->received / bandwidth) - g_get_monotonic_time();
    if (early >= shortest_sleep)
        g_usleep(early);
}

/* TCP's own pacing spreads a reply evenly and still lets it go by sendfile. */
static void pace_download(int socket) {
    int64_t bandwidth = sim_switch(SIM_BANDWIDTH);
    unsigned long rate = bandwidth > 0 ? (unsigned long)bandwidth : ~0UL;
    setsockopt(socket, SOL_SOCKET, SO_MAX_PACING_RATE, &rate, sizeof rate);
}

/* Also true once the server is stopping, which shuts its sockets down. */
static bool client_leaves_within(const Exchange *exchange, GTimeSpan time) {
    return poll(&(struct pollfd){.fd = exchange->socket, .events = POLLRDHUP}, 1, (int)MIN(time / 1000, G_MAXINT)) > 0;
}

/* Waits out a hang. False if the connection is to be dropped. */
static bool is_up(const Exchange *exchange) {
    while (sim_switch(SIM_DOWN) == SIM_DOWN_HANG)
        if (client_leaves_within(exchange, 20 * G_TIME_SPAN_MILLISECOND))
            return false;
    return sim_switch(SIM_DOWN) == SIM_UP;
}

static bool breaks_off(const SimRequest *request) {
    return request->mishap == SIM_CUT || request->mishap == SIM_STALL;
}

/* A stall is a cut that keeps the client waiting first. */
static void wait_out_stall(const Exchange *exchange) {
    if (exchange->request->mishap == SIM_STALL)
        client_leaves_within(exchange, sim_switch(SIM_STALL_TIME));
}

static uint64_t reply_length(const SimRequest *request) {
    return request->reply_file.fd > 0 ? request->reply_file.length : request->reply->len;
}

/* Under TLS libmicrohttpd would read a file, and send it, 4 KiB at a time. */
static bool goes_in_pieces(const SimRequest *request) {
    return breaks_off(request) || (request->reply_file.fd > 0 && sim_settings.certificate);
}

static ssize_t read_reply(void *state, uint64_t position, char *buffer, size_t room) {
    const Exchange *exchange = state;
    const SimRequest *request = exchange->request;
    size_t length = MIN(room, reply_length(request) / (breaks_off(request) ? 2 : 1) - position);
    if (length == 0) {
        wait_out_stall(exchange);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    sim_count_sent(length); /* Some clients ask for the rest of a file, and hang up after a little. */
    if (request->reply_file.fd <= 0) {
        memcpy(buffer, request->reply->str + position, length);
        return (ssize_t)length;
    }
    ssize_t got = pread(request->reply_file.fd, buffer, length, (off_t)(request->reply_file.offset + position));
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* The exchange outlives the response, so nothing need be copied. */
static struct MHD_Response *make_response(Exchange *exchange) {
    const SimRequest *request = exchange->request;
    SimExtent file = request->reply_file;
    if (goes_in_pieces(request))
        return MHD_create_response_from_callback(reply_length(request), MIN(SEND_BLOCK, reply_length(request) + 1),
                                                 read_reply, exchange, NULL);
    return file.fd > 0
               ? MHD_create_response_from_fd_at_offset64(file.length, dup(file.fd), file.offset)
               : MHD_create_response_from_buffer(request->reply->len, request->reply->str, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, Exchange *exchange) {
    const SimRequest *request = exchange->request;
    struct MHD_Response *response = make_response(exchange);
    if (!response)
        return MHD_NO;
    for (guint i = 0; i < request->reply_headers->len; i++) {
        SimPair header = g_array_index(request->reply_headers, SimPair, i);

        MHD_add_response_header(response, header.name, header.value);
    }
    enum MHD_Result result = MHD_queue_response(connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result drop(const Exchange *exchange) {
    sim_count(sim_operation_name(exchange->request), 0, exchange->received, 0);
    wait_out_stall(exchange);
    return MHD_NO;
}

static enum MHD_Result answer(struct MHD_Connection *connection, Exchange *exchange) {
    SimRequest *request = exchange->request;
    bool simulated = !sim_is_admin(request);
    pace_upload(exchange, 1);
    if (simulated && sim_switch(SIM_LATENCY) > 0)
        g_usleep(sim_switch(SIM_LATENCY));
    /* A download breaks off halfway through its body, and anything else before the work. */
    if (breaks_off(request) && !g_str_equal(request->method, "GET"))
        return drop(exchange);
    sim_finish(request);
    if (request->mishap == SIM_VOID || (breaks_off(request) && reply_length(request) == 0))
        return drop(exchange);
    if (simulated) {
        uint64_t sent = g_str_equal(request->method, "HEAD") || goes_in_pieces(request) ? 0 : reply_length(request);
        sim_count(sim_operation_name(request), request->status, exchange->received, sent);
        pace_download(exchange->socket);
    }
    return send_reply(connection, exchange);
}

static SimFault receive(const Exchange *exchange, const char *data, size_t length) {
    if (exchange->request->mishap != SIM_CORRUPT || exchange->received > 0)
        return sim_body_receive(exchange->request, data, length);
    g_autofree char *damaged = g_memdup2(data, length);
    damaged[0] ^= 1;
    return sim_body_receive(exchange->request, damaged, length);
}

/* Called for the headers, for each piece of the body, and at the end. A refused body is read and dropped, since a
 * client that is still sending would miss the reply. */
static enum MHD_Result serve(void *unused, struct MHD_Connection *connection, const char *url, const char *method,
                             const char *version, const char *data, size_t *length, void **state) {
    Exchange *exchange = *state;
    SimRequest *request = exchange->request;
    if (!request->method) {
        request->method = method;
        if (!sim_is_admin(request) && !is_up(exchange))
            return drop(exchange);
        MHD_get_connection_values(connection, MHD_HEADER_KIND, take_header, request->headers);
        request->fault = sim_begin(request);
        return MHD_YES;
    }
    if (*length == 0)
        return answer(connection, exchange);
    if (breaks_off(request))
        return drop(exchange);
    if (!request->fault)
        request->fault = receive(exchange, data, *length);
    exchange->received += *length;
    *length = 0;
    pace_upload(exchange, UPLOAD_BURST);
    return MHD_YES;
}

/* Binding here, and not in libmicrohttpd, gives an error that says why. */
static int bind_socket(GInetAddress *address, uint16_t port, SimApi api, GError **error) {
    g_autoptr(GSocket) socket = g_socket_new(g_inet_address_get_family(address), G_SOCKET_TYPE_STREAM, 0, error);
    if (!socket)
        return -1;
    g_autoptr(GSocketAddress) wanted = g_inet_socket_address_new(address, port);
    g_autoptr(GSocketAddress) bound = NULL;
    g_socket_set_listen_backlog(socket, MOST_CONNECTIONS);
    if (!g_socket_bind(socket, wanted, TRUE, error) || !g_socket_listen(socket, error) ||
        !(bound = g_socket_get_local_address(socket, error)))
        return -1;
    g_autofree char *host = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
    sim_settings.urls[api] =
        g_strdup_printf("http%s://%s/%s", sim_settings.certificate ? "s" : "", host, sim_settings.account);
    return dup(g_socket_get_fd(socket));
}

SimListener *sim_listen(GInetAddress *address, uint16_t port, SimApi api, GError **error) {
    int socket = bind_socket(address, port, api, error);
    if (socket < 0)
        return NULL;
    bool tls = sim_settings.certificate != NULL;
    struct MHD_OptionItem secure[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, sim_settings.certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, sim_settings.private_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, CHEAPEST_CIPHER},
        {MHD_OPTION_END},
    };
    /* clang-format off */
    SimListener *listener = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, serve, NULL,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_URI_LOG_CALLBACK, open_exchange, GINT_TO_POINTER(api),
        MHD_OPTION_NOTIFY_COMPLETED, close_exchange, NULL,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, secure,
        MHD_OPTION_END);
    /* clang-format on */
    if (!listener)
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "libmicrohttpd could not serve %s", sim_settings.urls[api]);
    return listener;
}

void sim_listener_stop(SimListener *listener) {
    MHD_stop_daemon(listener);
}
