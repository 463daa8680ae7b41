/* lakesim: a local ADLS Gen2 and OneLake server, backed by a folder. docs/lakesim.md is its manual. */
#include "tools/lakesim/request.h"
#include "tools/lakesim/server.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/xattr.h>
#include <unistd.h>

static struct {
    char *root, *mode, *address, *key_file, *secret_file, *certificate_file, *private_key_file;
    int port;
} options;

static gboolean take_switch(const char *option, const char *text, gpointer unused, GError **error) {
    return sim_switch_set(option + strlen("--"), text, error);
}

static gboolean parse_options(int argc, char **argv, GError **error) {
    const GOptionEntry entries[] = {
        {"root", 0, 0, G_OPTION_ARG_FILENAME, &options.root, "The folder that holds the filesystems or workspaces",
         "DIR"},
        {"mode", 0, 0, G_OPTION_ARG_STRING, &options.mode, "adls (default), flat or onelake", "MODE"},
        {"address", 0, 0, G_OPTION_ARG_STRING, &options.address, "The IP address to serve on (default 127.0.0.1)",
         "IP"},
        {"port", 0, 0, G_OPTION_ARG_INT, &options.port, "The port for both APIs (default 0: a free one)", "N"},
        {"account", 0, 0, G_OPTION_ARG_STRING, &sim_settings.account, "The ADLS account (default acct)", "NAME"},
        {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &options.key_file, "Holds the account key, in base64", "FILE"},
        {"client", 0, 0, G_OPTION_ARG_STRING, &sim_settings.client, "The client that may get tokens", "ID"},
        {"client-certificate", 0, 0, G_OPTION_ARG_FILENAME, &sim_settings.client_certificate,
         "Holds that client's certificate, in PEM (an absolute path)", "FILE"},
        {"managed-identity", 0, 0, G_OPTION_ARG_NONE, &sim_settings.managed_identity,
         "Give that client's tokens to whoever asks, as a virtual machine does"},
        {"secret-file", 0, 0, G_OPTION_ARG_FILENAME, &options.secret_file, "Holds that client's secret", "FILE"},
        {"tls-certificate", 0, 0, G_OPTION_ARG_FILENAME, &options.certificate_file,
         "Serve HTTPS with this PEM certificate", "FILE"},
        {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &options.private_key_file, "Holds its private key", "FILE"},
        {NULL},
    };
    GOptionEntry switches[SIM_N_SWITCHES + 1] = {{NULL}};
    for (SimSwitchId id = 0; id < SIM_N_SWITCHES; id++) {
        const SimSwitch *row = &sim_switches[id];
        switches[id] = (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_CALLBACK, take_switch, row->help, row->form};
    }
    g_autoptr(GOptionContext) context = g_option_context_new("- a local ADLS Gen2 and OneLake server");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, switches, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    return argc == 1 || lg_fail(error, LG_ERROR_USAGE, "unexpected argument \"%s\"; see lakesim --help", argv[1]);
}

static gboolean check_options(GError **error) {
    sim_settings.onelake = g_strcmp0(options.mode, "onelake") == 0;
    sim_settings.flat = g_strcmp0(options.mode, "flat") == 0;
    if (!options.root)
        return lg_fail(error, LG_ERROR_USAGE, "name the folder to serve with --root DIR");
    if (options.mode && !sim_settings.onelake && !sim_settings.flat && !g_str_equal(options.mode, "adls"))
        return lg_fail(error, LG_ERROR_USAGE, "--mode is adls, flat or onelake, not \"%s\"", options.mode);
    if (options.port < 0 || options.port > UINT16_MAX)
        return lg_fail(error, LG_ERROR_USAGE, "--port is from 0 to 65535, not %d", options.port);
    if (!sim_settings.client != !options.secret_file)
        return lg_fail(error, LG_ERROR_USAGE, "--client and --secret-file go together");
    if (!options.certificate_file != !options.private_key_file)
        return lg_fail(error, LG_ERROR_USAGE, "--tls-certificate and --tls-key go together");
    if (sim_settings.managed_identity && options.address)
        return lg_fail(error, LG_ERROR_USAGE, "--managed-identity gives tokens to anyone, so it takes no --address");
    if (!sim_settings.account)
        sim_settings.account = g_strdup(sim_settings.onelake ? "onelake" : "acct");
    if (sim_settings.onelake && (options.key_file || !g_str_equal(sim_settings.account, "onelake")))
        return lg_fail(error, LG_ERROR_USAGE, "OneLake has no --account or --key-file; use --client and --secret-file");
    if (!g_regex_match_simple("^[a-z0-9]+$", sim_settings.account, 0, 0))
        return lg_fail(error, LG_ERROR_USAGE, "--account takes lower-case letters and digits");
    return TRUE;
}

static gboolean read_secret(const char *path, char **secret, GError **error) {
    if (!g_file_get_contents(path, secret, NULL, error))
        return FALSE;
    return *g_strstrip(*secret) || lg_fail(error, LG_ERROR_USAGE, "%s is empty", path);
}

static gboolean read_credentials(GError **error) {
    if (options.secret_file && !read_secret(options.secret_file, &sim_settings.secret, error))
        return FALSE;
    if (options.certificate_file && (!read_secret(options.certificate_file, &sim_settings.certificate, error) ||
                                     !read_secret(options.private_key_file, &sim_settings.private_key, error)))
        return FALSE;
    if (!options.key_file)
        return TRUE;
    g_autofree char *text = NULL;
    if (!read_secret(options.key_file, &text, error))
        return FALSE;
    if (sim_base64_length(text) < 1)
        return lg_fail(error, LG_ERROR_USAGE, "%s does not hold a key in base64", options.key_file);
    gsize length;
    guchar *key = g_base64_decode(text, &length);
    sim_settings.key = g_bytes_new_take(key, length);
    return TRUE;
}

static gboolean enter_root(GError **error) {
    if (chdir(options.root) != 0)
        return lg_fail_errno(error, errno, "cannot serve %s", options.root);
    g_autoptr(SimSpool) probe = NULL;
    if (sim_spool_new(&probe) || fsetxattr(probe->fd, "user.probe", "1", 1, 0) != 0)
        return lg_fail(error, LG_ERROR_USAGE,
                       "%s must be writable, with O_TMPFILE and user xattrs as on ext4, XFS or Btrfs", options.root);
    return TRUE;
}

static GInetAddress *choose_address(GError **error) {
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(options.address ? options.address : "127.0.0.1");
    if (!address)
        g_set_error(error, LG_ERROR, LG_ERROR_USAGE, "--address takes an IP address, not \"%s\"", options.address);
    else if (!g_inet_address_get_is_loopback(address) && !sim_settings.key && !sim_settings.client)
        g_set_error(error, LG_ERROR, LG_ERROR_USAGE, "serving beyond loopback needs --key-file or --client");
    else
        return g_steal_pointer(&address);
    return NULL;
}

static gboolean serve_until_signalled(GInetAddress *address, GError **error) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) /* Each connection and each unfinished upload holds some. */
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);

    g_autoptr(GPtrArray) listeners = g_ptr_array_new_with_free_func((GDestroyNotify)sim_listener_stop);
    for (SimApi api = SIM_DFS; api <= SIM_BOTH; api++) {
        SimListener *listener = sim_listen(address, api == SIM_BOTH ? options.port : 0, api, error);
        if (!listener)
            return FALSE;
        g_ptr_array_add(listeners, listener);
    }
    printf("listening on %s\n", sim_settings.urls[SIM_BOTH]);
    fflush(stdout);
    int received;
    sigwait(&stop, &received);
    return TRUE;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GInetAddress) address = NULL;
    bool ready = parse_options(argc, argv, &error) && check_options(&error) && read_credentials(&error) &&
                 (address = choose_address(&error)) && enter_root(&error);
    if (ready && serve_until_signalled(address, &error))
        return 0;
    fprintf(stderr, "lakesim: %s\n", error->message);
    return ready ? 1 : 2;
}
