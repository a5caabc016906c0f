package cinnabar.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.Map;
import java.util.TreeMap;

/** Just enough of the protocol to manage a server without the client under test. */
final class Inline {
    private Inline() { }

    static String call(String host, int port, String command) {
        try (var socket = new Socket(host, port)) {
            socket.setSoTimeout(Waiting.PATIENCE_MS);
            socket.getOutputStream().write((command + "\r\n").getBytes(ISO_8859_1));
            var input = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            String line = input.readLine();
            if (!line.matches("\\$\\d+")) {
                return line;
            }
            var text = new char[Integer.parseInt(line.substring(1))];
            for (int filled = 0; filled < text.length;) {
                int count = input.read(text, filled, text.length - filled);
                if (count < 0) {
                    throw new EOFException();
                }
                filled += count;
            }
            return new String(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The `name:value` lines of INFO and the like. */
    static Map<String, String> fields(String text) {
        var fields = new TreeMap<String, String>();
        text.lines().map(line -> line.split(":", 2)).filter(parts -> parts.length == 2)
                .forEach(parts -> fields.put(parts[0], parts[1]));
        return fields;
    }
}
