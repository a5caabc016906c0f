package cinnabar.support;

import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A server in a process and a directory of its own: the program in REDIS_SERVER if that is set, or
 * else the one in CINNABAR_SERVER. Stopping it fails the test if a client got an unexpected ERR.
 */
public final class Server implements AutoCloseable {
    public static final String HOST = "127.0.0.1";
    public static final boolean IS_REDIS = System.getenv("REDIS_SERVER") != null;
    private static final String PROGRAM = Objects.requireNonNull(
            System.getenv(IS_REDIS ? "REDIS_SERVER" : "CINNABAR_SERVER"), "start the tests with tests/java/run");

    private final Path directory;
    private final List<String> arguments;
    private final ErrorAudit audit = new ErrorAudit();
    private final Thread killAtExit = new Thread(this::destroy);
    private volatile Process process;
    private int port;

    private Server(List<String> arguments) {
        this.arguments = arguments;
        try {
            directory = Files.createTempDirectory("cinnabar-java");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(killAtExit);
        do {
            port = freePort();
        } while (!launch());
    }

    /** With default settings but for these arguments. */
    public static Server start(String... arguments) {
        return new Server(List.of(arguments));
    }

    /** A cluster of one node that owns every slot. */
    public static Server startCluster() {
        if (!IS_REDIS) {
            return start("--cluster-enabled", "single");
        }
        String busPort = "" + freePort();
        var server = start("--cluster-enabled", "yes", "--cluster-announce-ip", HOST, "--cluster-port", busPort);
        assertEquals("+OK", server.call("CLUSTER ADDSLOTSRANGE 0 16383"));
        server.awaitSlots();
        return server;
    }

    public int port() {
        return port;
    }

    public String url() {
        return "redis://" + HOST + ":" + port;
    }

    public ErrorAudit audit() {
        return audit;
    }

    /** Sends an inline command. Returns a bulk reply's text, or else the reply's first line. */
    public String call(String command) {
        return Inline.call(HOST, port, command);
    }

    /** One field of INFO. */
    public String info(String name) {
        return Inline.fields(call("INFO ALL")).get(name);
    }

    /** Ends the process with SIGKILL. */
    public void kill() {
        if (process.isAlive()) {
            try {
                audit.check(call("INFO ALL"));
            } finally {
                destroy();
            }
        }
    }

    /** Kills the server if it still runs, and starts it again on the same port and directory. */
    public void restart() {
        kill();
        assertTrue(launch(), "another program has taken the port");
        if (arguments.contains("--cluster-enabled")) {
            awaitSlots();
        }
    }

    @Override
    public void close() {
        try {
            kill();
        } finally {
            Runtime.getRuntime().removeShutdownHook(killAtExit);
            deleteDirectory();
        }
    }

    /** Returns false if a port was taken. */
    private boolean launch() {
        var command = new ArrayList<>(List.of(PROGRAM));
        command.addAll(arguments);
        command.addAll(List.of("--bind", HOST, "--port", "" + port));
        if (IS_REDIS) {
            // Cinnabar's defaults lose no acknowledged write when the process is killed; Redis's do.
            command.addAll(List.of("--appendonly", "yes", "--appendfsync", "no"));
        }
        Path log = directory.resolve("output.txt");
        try {
            process = new ProcessBuilder(command).directory(directory.toFile())
                    .redirectErrorStream(true).redirectOutput(log.toFile()).start();
            eventually(() -> assertTrue(!process.isAlive() || Files.readString(log).contains("Ready to accept")));
            String output = Files.readString(log);
            assertTrue(process.isAlive() || output.contains("already in use"), output);
            return process.isAlive();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitSlots() {
        eventually(() -> assertEquals("ok", Inline.fields(call("CLUSTER INFO")).get("cluster_state")));
    }

    private void destroy() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    private void deleteDirectory() {
        try (var paths = Files.walk(directory)) {
            paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Below the range of outgoing connections, one of which could take the port during a restart. */
    private static int freePort() {
        while (true) {
            int port = ThreadLocalRandom.current().nextInt(20_000, 30_000);
            try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                continue;
            }
        }
    }
}
