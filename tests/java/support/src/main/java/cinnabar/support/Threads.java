package cinnabar.support;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Real concurrency for the scenarios. */
public final class Threads {
    private Threads() { }

    public interface Work<T> {
        T run(int thread) throws Exception;
    }

    public interface Action {
        void run(int thread) throws Exception;
    }

    public static <T> Future<T> inBackground(Callable<T> work) {
        var task = new FutureTask<>(work);
        var thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Starts so many threads at the same moment, and returns their results in order. */
    public static <T> List<T> collect(int count, Work<T> work) throws Exception {
        var start = new CyclicBarrier(count);
        var tasks = new ArrayList<Future<T>>();
        for (int i = 0; i < count; i++) {
            int thread = i;
            tasks.add(inBackground(() -> {
                start.await();
                return work.run(thread);
            }));
        }
        var results = new ArrayList<T>();
        for (var task : tasks) {
            results.add(task.get());
        }
        return results;
    }

    public static void together(int count, Action action) throws Exception {
        collect(count, thread -> {
            action.run(thread);
            return thread;
        });
    }

    /** How many of so many simultaneous attempts succeed. */
    public static long successes(int count, Work<Boolean> attempt) throws Exception {
        return collect(count, attempt).stream().filter(succeeded -> succeeded).count();
    }
}
